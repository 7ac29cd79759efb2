import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from distributed import Client

import conjucheck as cc
from tests import samplers_under_test as mine

MODULE = "tests.samplers_under_test"


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_crashes_are_recorded_and_the_rest_goes_on():
    samplers = {"raises": mine.raises, "dies": mine.dies, "narrow": mine.narrow, "ok": mine.chatty}
    result = cc.suite(samplers, "phones", seed=1, jobs=1)
    raises, dies, narrow, right = result.runs
    assert [run.verdict for run in result.runs] == ["error", "error", "fail", "pass"]
    assert "no luck" in raises.reason
    assert "status 7" in dies.reason
    assert (narrow.silent, right.silent) == (True, False)
    assert narrow.worst_error == pytest.approx(0.2, abs=0.04)
    assert result.verdict == "fail"
    assert "FAIL*" in str(result)


def test_a_hang_times_out(tmp_path, monkeypatch):
    monkeypatch.setenv("HANG_LOG", str(tmp_path / "pids"))
    result = cc.suite([mine.hangs, "exact"], "tiny", seed=1, jobs=2, timeout=15)
    assert [run.verdict for run in result.runs] == ["error", "pass"]
    assert (result.verdict, result.runs[0].reason) == ("error", "Timed out after 15 s.")
    wait_for(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())), 5)


def test_a_missing_extra_is_skipped_and_no_pass(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['numpyro'] = None")
    monkeypatch.syspath_prepend(tmp_path)
    result = cc.suite(["numpyro", "exact"], "tiny", seed=1, jobs=1)
    assert [run.verdict for run in result.runs] == ["skipped", "pass"]
    assert result.verdict == "inconclusive"


def test_results_depend_on_neither_order_nor_workers():
    def unnamed(problem, **settings):
        return mine.right(problem, **settings)

    serial = cc.suite(["exact", unnamed], ["tiny", "huge"], seed=3, jobs=1)
    shuffled = cc.suite([unnamed, "exact"], ["huge", "tiny"], seed=3, jobs=2)
    assert serial.runs == shuffled.runs[::-1]
    assert len({run.seed for run in serial.runs}) == 4


def test_ctrl_c_keeps_the_finished_runs_and_leaves_no_process(tmp_path):
    log = tmp_path / "pids"
    arguments = f"suite --problem tiny --sampler exact --sampler {MODULE}:hangs --jobs 1 --json"
    with subprocess.Popen(
        [sys.executable, "-m", "conjucheck", *arguments.split(), "--seed", "1"],
        stdout=subprocess.PIPE,
        env=os.environ | {"HANG_LOG": str(log)},
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as command:
        wait_for(log.exists)
        command.send_signal(signal.SIGINT)
        document = json.loads(command.communicate(timeout=30)[0])
    assert (command.returncode, document["interrupted"]) == (130, True)
    assert [run["verdict"] for run in document["runs"]] == ["pass", "skipped"]
    wait_for(lambda: all(map(is_gone, log.read_text().split())), 5)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, each a process of its own."""
    contact = tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(contact)]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path)]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=contact, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_results(cluster):
    client, victim = cluster
    arguments = f"suite --sampler {MODULE}:slow --seed 5 --json --scheduler".split()
    with subprocess.Popen(
        [sys.executable, "-m", "conjucheck", *arguments, client.scheduler.address],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as command:
        assert b"1 of 13" in command.stderr.readline()
        assert all(client.processing().values())
        orphans = psutil.Process(victim.pid).children()
        victim.kill()
        scattered = json.loads(command.communicate(timeout=120)[0])
    serial = cc.suite(f"{MODULE}:slow", seed=5, jobs=1).to_dict()

    def untimed(document):
        return [{k: v for k, v in run.items() if "second" not in k} for run in document["runs"]]

    assert untimed(scattered) == untimed(serial)
    assert "error" not in {run["verdict"] for run in serial["runs"]}
    wait_for(lambda: all(is_gone(orphan.pid) for orphan in orphans), 10)
