"""The ``conjucheck`` command."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import call
from typing import Any, NoReturn

from conjucheck.base.errors import InputError, SamplerError
from conjucheck.base.streams import own_streams
from conjucheck.cli.process import BAD_INPUT, CRASHED, INTERRUPTED, stop_on_signals
from conjucheck.sampling.workers.child import collect_seldom

type Caller = Callable[[Callable[[], Any]], Any]


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    arguments = sys.argv[1:]
    collect_seldom()
    with own_streams():
        stop_on_signals()
        try:
            with _caller(arguments) as caller:
                status = run(arguments, caller)
        except KeyboardInterrupt:
            status = INTERRUPTED
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str], caller: Caller = call) -> int:
    """Run a command and return its status. Only a failed check gives 1."""
    import traceback

    from conjucheck.cli.app import app
    from conjucheck.cli.output import FinishedError, Invocation
    from conjucheck.report.wording import printable

    try:
        app(args=arguments, prog_name="conjucheck", obj=Invocation(arguments, caller))
    except FinishedError as finished:
        return finished.status
    except SystemExit as stop:  # help, bad usage or Ctrl-C, as typer reports them
        return stop.code if stop.code in (0, BAD_INPUT, INTERRUPTED) else CRASHED
    except (InputError, SamplerError) as error:
        print(f"Error: {'\n'.join(map(printable, str(error).splitlines()))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else CRASHED
    except Exception:
        traceback.print_exc()
    return CRASHED


@contextmanager
def _caller(arguments: list[str]) -> Iterator[Caller]:
    """Yield the function through which ``compare`` runs its sampler.

    That is a worker, where a segfault cannot choose the exit status, nor compiled code hold up
    Ctrl-C. It starts before the arguments are parsed, so that both processes load at once, and
    ArviZ is loaded here while it samples.
    """
    if "compare" in arguments[:2]:
        from conjucheck.sampling.workers.sandbox import apart

        with apart(
            "conjucheck.jobs.checking", meanwhile="conjucheck.checks.verdict.summary"
        ) as caller:
            yield caller
    else:
        yield call
