import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress

import pytest

import conjucheck as cc
from tests import samplers_under_test as mine


@pytest.fixture(autouse=True)
def usual_handler():
    """A test run in the background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(
    ("name", "loop", "settings"),
    [
        ("pymc", "_iter_sample", {"draws": 20_000}),
        ("nutpie", "wait", {"draws": 1_000_000, "chains": 1}),
        ("advi", "_iterate_with_loss", {"n": 1_000_000}),
    ],
)
@pytest.mark.slow
def test_ctrl_c_in_the_sampling_loop_gives_no_result(name, loop, settings, phones):
    main, over = threading.get_ident(), threading.Event()

    def press():
        while not over.wait(0.02):
            frames = [frame for frame, _ in traceback.walk_stack(sys._current_frames()[main])]
            homes = [f.f_globals["__name__"] for f in frames if f.f_code.co_name == loop]
            if any(home.startswith(("pymc", "nutpie")) for home in homes):
                return os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            cc.compare(phones, name, progress=False, **settings)
    finally:
        over.set()


@pytest.mark.parametrize("caught", [KeyboardInterrupt, BaseException])
def test_a_sampler_that_swallows_ctrl_c_does_not_go_on(caught, phones):
    finished = []

    def stubborn(problem, **settings):
        with suppress(caught):
            signal.raise_signal(signal.SIGINT)
        for _ in range(3000):
            time.sleep(0.01)
        finished.append(True)
        return mine.right(problem, **settings)

    with pytest.raises(KeyboardInterrupt):
        cc.compare(phones, stubborn)
    assert not finished


def test_a_sampler_cannot_swallow_a_sigterm_that_acts_as_ctrl_c(phones):
    def stubborn(problem, **settings):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        return mine.right(problem, **settings)

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            cc.compare(phones, stubborn)
    finally:
        signal.signal(signal.SIGTERM, usual)


def test_ctrl_c_waits_until_llvm_is_left(phones):
    binding = {"__name__": "llvmlite.binding.ffi", "signal": signal}

    def compiling(problem, **settings):
        exec("signal.raise_signal(signal.SIGINT); whole = True", binding)
        return mine.right(problem, **settings)

    with pytest.raises(KeyboardInterrupt):
        cc.compare(phones, compiling)
    assert binding["whole"]


def test_a_programs_own_handler_still_decides(phones):
    def pressed(problem, **settings):
        signal.raise_signal(signal.SIGINT)
        return mine.right(problem, **settings)

    seen = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: seen.append(number))
    verdict = cc.compare(phones, pressed, seed=1).verdict
    signal.signal(signal.SIGINT, usual)
    assert (verdict, seen) == ("pass", [signal.SIGINT])
