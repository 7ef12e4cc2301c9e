"""The list of commands."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from dyetrace.pipeline.version import VERSION

COMMANDS = ("init", "run", "scan", "status", "inspect", "why", "devices", "cache")


def app_for(arguments: Sequence[str] = ()) -> typer.Typer:
    """Has only the command that the arguments begin with, if any: loading the others would slow a cached run."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_main)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f".commands.{name}", __package__)
        if name == "cache":
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"dyetrace {VERSION}")
        raise typer.Exit


def _main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Which sources reach which sinks, across procedures, for many sources at once.

    Exit status: 0 done; 1 findings, with --fail-on; 2 bad input or usage; 3 a failure while running.
    """
