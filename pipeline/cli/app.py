"""The list of commands."""

from typing import Annotated

import typer

from dyetrace.pipeline.version import VERSION

from . import cache
from .devices import devices
from .init import init
from .inspect import inspect
from .run import run
from .scan import scan
from .status import status
from .why import why

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (init, run, scan, status, inspect, why, devices):
    app.command()(command)
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"dyetrace {VERSION}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Which sources reach which sinks, across procedures, for many sources at once.

    Exit status: 0 done; 1 findings, with --fail-on-findings; 2 bad input or usage; 3 a failure while running.
    """
