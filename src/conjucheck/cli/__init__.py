"""The ``conjucheck`` command."""

import gc
import sys
from typing import NoReturn

from conjucheck.base.errors import InputError, SamplerError
from conjucheck.cli import watcher
from conjucheck.cli.statuses import BAD_INPUT, CRASHED, INTERRUPTED
from conjucheck.cli.streams import own_streams


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    arguments = sys.argv[1:]
    runs_a_sampler = not watcher.COMMANDS.isdisjoint(arguments[:2])
    sys.exit(watcher.watch(arguments) if runs_a_sampler else run_as_process(arguments))


def run_as_process(arguments: list[str]) -> int:
    """Run a command in a process that does nothing else."""
    # Importing PyMC makes millions of objects that all live on; collecting among them is waste.
    gc.set_threshold(200_000, 20, 20)
    with own_streams():
        status = run(arguments)
    gc.freeze()
    return status


def run(arguments: list[str]) -> int:
    """Run a command and return its status. Only a failed check gives 1."""
    import traceback

    from conjucheck.cli.app import app
    from conjucheck.cli.output import FinishedError
    from conjucheck.report.wording import printable

    try:
        app(args=arguments, prog_name="conjucheck", obj=arguments)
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
