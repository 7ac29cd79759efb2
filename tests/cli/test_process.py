"""What only a whole process can show: crashes, signals and streams."""

import json
import os
import resource
import signal
import subprocess
import sys

import psutil
import pytest

COMPARE = "compare --problem tiny --seed 1"
MODULE = """
import ctypes, os, signal, sys, time
{on_import}

def sample(problem, *, draws, chains, seed):
    {on_call}
    return problem.posterior.draw((chains, draws), seed)
"""
SEGFAULT = "os.kill(os.getpid(), signal.SIGSEGV)"


@pytest.fixture
def start(tmp_path):
    def start(command, on_import="", on_call="", file_size=resource.RLIM_INFINITY, **streams):
        def prepare():
            signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in the background
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        (tmp_path / "mine.py").write_text(MODULE.format(on_import=on_import, on_call=on_call))
        return subprocess.Popen(
            [sys.executable, "-m", "conjucheck", *command.split()],
            cwd=tmp_path,
            text=True,
            start_new_session=True,
            preexec_fn=prepare,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        )

    return start


def outcome(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (COMPARE, {"on_import": "sys.exit(0)"}),
        (COMPARE, {"on_call": "os._exit(0)"}),
        (COMPARE, {"on_call": "os._exit(1)"}),
        (COMPARE, {"on_call": SEGFAULT}),
        ("calibrate", {"on_import": SEGFAULT}),
    ],
)
def test_a_sampler_that_ends_the_process_has_crashed(command, code, start):
    status, out, err = outcome(start(f"{command} --sampler mine:sample", **code))
    assert (status, out) == (4, "")
    assert err.startswith("Error: The sampler")


def test_a_suite_records_a_sampler_that_ends_the_process(start):
    status, out, _ = outcome(
        start("suite --problem tiny --sampler mine:sample", on_import="os._exit(0)")
    )
    assert (status, out.splitlines()[0]) == (4, "ERROR  1 error")


def test_json_is_alone_on_standard_output_whatever_the_sampler_prints(start):
    prints = (
        "print('Python'); os.write(1, b'raw'); ctypes.CDLL(None).printf(b'buffered'); "
        "sys.__stdout__.write('original'); import atexit; atexit.register(print, 'late')"
    )
    status, out, err = outcome(start(f"{COMPARE} --sampler mine:sample --json", on_call=prints))
    assert (status, json.loads(out)["verdict"]) == (0, "pass")
    assert all(word in err for word in ("Python", "raw", "buffered", "original", "late"))


@pytest.mark.parametrize(
    ("send", "wait"),
    [
        (os.killpg, "time.sleep(300)"),
        (os.kill, "time.sleep(300)"),
        (os.killpg, "signal.signal(signal.SIGINT, signal.SIG_IGN); print(); time.sleep(300)"),
    ],
    ids=["terminal", "kill", "deaf sampler"],
)
def test_ctrl_c_exits_130_with_no_verdict(send, wait, start, tmp_path):
    code = wait if "print" in wait else f"print(); {wait}"
    process = start(f"{COMPARE} --sampler mine:sample --output out.json", on_call=code)
    process.stderr.readline()
    send(process.pid, signal.SIGINT)
    status, out, err = outcome(process)
    assert (status, out, err.strip()) == (130, "", "")
    assert not (tmp_path / "out.json").exists()


def test_a_signal_ends_code_that_never_listens(start):
    deaf = "import hashlib; print(); hashlib.pbkdf2_hmac('sha256', b'', b'', 2 * 10**9)"
    process = start(f"{COMPARE} --sampler mine:sample", on_call=deaf)
    process.stderr.readline()
    process.terminate()
    assert outcome(process)[:2] == (130, "")


def test_ctrl_c_brings_back_the_cursor_that_a_progress_bar_hid(start, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    hiding = r"print('\x1b[?25l'); time.sleep(300)"
    process = start(f"{COMPARE} --sampler mine:sample", on_call=hiding)
    while "?25l" not in (line := process.stderr.readline()):
        assert line
    process.send_signal(signal.SIGINT)
    assert outcome(process)[2].endswith("\x1b[?25h")


def test_a_segfault_in_a_named_sampler_is_a_crash(start):
    process = start(f"{COMPARE} --sampler pymc")
    while not (workers := psutil.Process(process.pid).children()):
        assert process.poll() is None
    workers[0].send_signal(signal.SIGSEGV)
    status, out, err = outcome(process)
    assert (status, out) == (4, "")
    assert err.startswith("Error: The sampler")


def test_the_result_of_a_sampler_in_a_worker_can_be_saved_drawn_and_asked(start, tmp_path):
    command = f"{COMPARE} --sampler=mine:sample --largest --save run.nc --html page.html"
    status, out, _ = outcome(start(command))
    assert (status, out[:4]) == (0, "PASS")
    assert {"run.nc", "page.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_leaves_a_suite_its_finished_runs(number, start):
    command = "suite --problem tiny --sampler exact --sampler mine:sample --jobs 1 --seed 1 --json"
    process = start(command, on_call="os.write(2, b'begun\\n'); time.sleep(300)")
    waiting = {"begun", "1 of 2"}
    while waiting and (line := process.stderr.readline()):
        waiting = {words for words in waiting if words not in line}
    os.killpg(process.pid, number)
    status, out, _ = outcome(process)
    assert (status, json.loads(out)["runs"][0]["verdict"]) == (130, "pass")


def test_a_killed_command_leaves_no_sampler_running(start):
    process = start(f"{COMPARE} --sampler mine:sample", on_call="print(); time.sleep(300)")
    process.stderr.readline()
    assert psutil.Process(process.pid).children()
    process.kill()
    assert outcome(process)[0] == -signal.SIGKILL  # the pipes end only when the child does


def test_a_closed_pipe_costs_neither_the_files_nor_the_status(start, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = f"{COMPARE} --sampler mine:sample --draws 5 --html page.html --output out.json"
    process = start(command, on_call="print('chatter')", stdout=writer, stderr=writer)
    os.close(writer)
    assert outcome(process)[0] == 3
    assert json.loads((tmp_path / "out.json").read_text())["verdict"] == "inconclusive"
    assert "</html>" in (tmp_path / "page.html").read_text()


def test_a_full_disk_costs_neither_the_verdict_nor_the_old_file(start, tmp_path):
    (tmp_path / "out.json").write_text("old")
    command = f"{COMPARE} --sampler exact --output out.json --save run.nc"
    status, out, err = outcome(start(command, file_size=1000))
    assert (status, out[:4], (tmp_path / "out.json").read_text()) == (2, "PASS", "old")
    cause = "Cannot write the file: File too large."
    assert err == f"Error: out.json: {cause}\nrun.nc: {cause}\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "out.json"]
