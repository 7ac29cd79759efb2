"""The list of commands."""

import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import conjucheck
from conjucheck.base.errors import InputError
from conjucheck.cli import many_runs, one_run

app = typer.Typer(
    help="Check MCMC draws against an exact posterior.\n\n"
    "Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 4 the sampler crashed.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"conjucheck {conjucheck.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


class _Command(TyperCommand):
    """Refuses a repeated option, where the parser would keep the last value alone."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise InputError(f"{option.opts[0]} is given {times} times. Give it once.")
        return super().parse_args(ctx, args)


def _with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter as its fields, and gather them again for the call.

    So several commands can share a group of options that is declared once.
    """
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in declared.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [each]
        )
    ]

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{entry.name: given.pop(entry.name) for entry in fields(group)})
        command(**given)

    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered


for _command in (
    *(one_run.exact, one_run.compare, one_run.check, one_run.check_model, one_run.export),
    *(many_runs.suite, many_runs.calibrate, many_runs.problems),
):
    app.command(cls=_Command)(_with_groups(_command))
