"""Tell compiling from sampling: Numba and JAX compile at the first call, inside the timed loop."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event


class Compilations:
    """The spans of wall-clock time in which this process compiled."""

    def __init__(self) -> None:
        self.spans: list[tuple[float, float]] = []

    def left_out_of(self, seconds: float) -> float:
        """Return how much of the last so many seconds went on other things than compiling."""
        reached = time.time() - seconds
        rest = seconds
        for start, end in sorted(self.spans):  # spans nest, so count each moment once
            rest -= max(end - max(start, reached), 0)
            reached = max(reached, end)
        return rest


class _NumbaListener(event.Listener):  # type: ignore[misc]
    def __init__(self, spans: list[tuple[float, float]]) -> None:
        self._spans = spans
        self._starts: list[float] = []

    def on_start(self, _: object) -> None:
        self._starts.append(time.time())

    def on_end(self, _: object) -> None:
        if self._starts:  # another thread may have begun before the listener was installed
            self._spans.append((self._starts.pop(), time.time()))


@contextmanager
def watching(with_jax: bool = False) -> Iterator[Compilations]:
    """Record Numba's compilations, and JAX's if it is in use."""
    found = Compilations()

    def note(name: str, start: float, end: float, **_: object) -> None:
        if name.startswith("/jax/core/compile/"):
            found.spans.append((start, end))

    with ExitStack() as stack:
        listener = _NumbaListener(found.spans)
        stack.enter_context(event.install_listener("numba:compiler_lock", listener))
        if with_jax:
            import pymc.sampling.jax  # noqa: F401  (sets JAX's flags, so it must come first)
            from jax import monitoring

            monitoring.register_event_time_span_listener(note)
            stack.callback(monitoring.unregister_event_time_span_listener, note)
        yield found
