"""The examples that are not themselves tests, and every runnable block in the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import emcee
import nbclient
import nbformat
import pytest

from examples import emcee_snooker

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_snooker_move_fails_with_a_clean_r_hat_and_the_stretch_move_passes():
    snooker = emcee_snooker.run(emcee.moves.DESnookerMove())
    assert (snooker.verdict, snooker.diagnostics.worst_r_hat < 1.01) == ("fail", True)
    assert any("too narrow" in finding.text for finding in snooker.judgement.findings)
    assert emcee_snooker.run(emcee.moves.StretchMove()).verdict == "pass"


# Run after a lesson's last cell. The bioassay's figures are from SciPy's dblquad, and the schools'
# from mpmath's quad over tau, with weighted averages in place of the lesson's matrices.
KEY_FIGURES = {
    "lesson-3-between-conjugacy-and-sampling": """
from numpy.testing import assert_allclose

def grid_means(n, **box):
    *nodes, weight = bioassay_grid(n, **box)
    return np.sum(weight * nodes, axis=(1, 2))

truth = np.array([1.3147068322, 11.6355560869])
assert_allclose([grid_means(81), exact.mean], [truth, truth], rtol=0, atol=5e-6)
assert_allclose(np.sqrt(exact.variance[1]), 5.7730958258, rtol=1e-6)
assert round(grid_means(41)[1] - truth[1], 3) == 0.002
assert_allclose([grid_means(n, top=20)[1] for n in (201, 401)], 10.4306138, rtol=0, atol=0.019)

truth = [4.3968207, 3.5977055, 6.2118842, 4.9401784, 3.9270044]
truth += [4.7570983, 3.6154770, 4.0426126, 6.2967241, 4.8542533]
assert_allclose(by_hand, truth, rtol=0, atol=5e-5)
assert_allclose(solved, truth, rtol=0, atol=1e-6)
# posteriordb's means and MCSEs of tau and theta[1]
misses = (np.array([3.60205952, 6.15050229]) - truth[1:3]) / [0.03186151, 0.05573753]
assert_allclose((error / mcse)[1:3], misses, rtol=0, atol=1e-3)
assert (list(misses.round(2)), np.abs(error / mcse).argmax()) == ([0.14, -1.1], 2)
""",
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_the_lessons_run(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert sum(bool(cell.get("outputs")) for cell in notebook.cells) > 5
    notebook.cells.append(nbformat.v4.new_code_cell(KEY_FIGURES.get(path.stem, "")))
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)


# Windows or macOS with eight CPUs, where a spawned process runs an unguarded script again.
LAPTOP = """
import multiprocessing, os, pathlib, signal
if __name__ != "__main__":
    pathlib.Path("spawned").touch()
    os.kill(int(os.environ["SCRIPT_PID"]), signal.SIGTERM)
    os._exit(1)
os.environ["SCRIPT_PID"] = str(os.getpid())
multiprocessing.set_start_method("spawn")
os.cpu_count = os.process_cpu_count = lambda: 8
os.sched_getaffinity = lambda pid: set(range(8))
"""


def run_on_a_laptop(code, folder):
    (folder / "script.py").write_text(LAPTOP + code)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert not (folder / "spawned").exists(), "This needs a __main__ guard."
    assert done.returncode == 0, done.stdout + done.stderr


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("pycon")
def test_python_sessions_give_what_they_show_as_scripts_under_spawn(page, tmp_path):
    (tmp_path / "session.txt").write_text("\n".join(blocks(page, "pycon")), encoding="utf-8")
    run_on_a_laptop(
        "import doctest\n"
        "found = doctest.testfile('session.txt', module_relative=False, encoding='utf-8')\n"
        "assert found.attempted and not found.failed",
        tmp_path,
    )


def test_a_script_needs_no_guard_for_smc_or_a_step_method(tmp_path):
    run_on_a_laptop(
        "import conjucheck as cc\n"
        "for name in 'smc', 'metropolis':\n"
        "    result = cc.compare(cc.named_problem('phones'), name, draws=50, seed=1)\n"
        "    assert result.draws.shape == (4, 50, 4)",
        tmp_path,
    )


@pages_with("python")
def test_python_files_pass_under_pytest(page, pytester):
    pytester.makepyfile("\n".join(blocks(page, "python")))
    assert pytester.runpytest_subprocess().ret == 0


def _status(shown):
    return {"FAIL": 1, "INCONCLUSIVE": 3}.get(shown.partition(" ")[0], 0)


@pages_with("console")
def test_commands_run_and_give_the_verdict_they_show(page, tmp_path):
    shutil.copytree(ROOT / "tests" / "data", tmp_path, dirs_exist_ok=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for entry in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = entry.replace("\\\n", "").partition("\n")
        environment = os.environ | {"PATH": path}
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == _status(shown), (command, done.stderr)
        # Draws differ between processors, so only exact output is compared figure by figure.
        lines = shown.splitlines()[: None if " exact " in command else 1]
        assert {line for line in lines if line != "..."} <= set(done.stdout.splitlines()), command
