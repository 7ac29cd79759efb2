"""The ``conjucheck`` command."""

import gc
import io
import sys
import traceback
from typing import NoReturn

from conjucheck.errors import InputError, SamplerError
from conjucheck.report.wording import printable

BAD_INPUT, CRASHED, INTERRUPTED = 2, 4, 130


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    # Importing PyMC makes millions of objects that all live on; collecting among them is waste.
    gc.set_threshold(200_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command and return its status. Only a failed check gives 1."""
    from conjucheck.cli.app import app
    from conjucheck.cli.output import FinishedError

    try:
        app(args=arguments, prog_name="conjucheck", obj=arguments)
    except FinishedError as finished:
        return finished.status
    except SystemExit as stop:  # help, bad usage, Ctrl-C or a closed pipe, as typer reports them
        return stop.code if stop.code in (0, BAD_INPUT, INTERRUPTED) else CRASHED
    except (InputError, SamplerError) as error:
        print(f"Error: {'\n'.join(map(printable, str(error).splitlines()))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else CRASHED
    except Exception:
        traceback.print_exc()
    return CRASHED
