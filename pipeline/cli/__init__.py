"""The `dyetrace` command. Until `main` starts, Ctrl-C gives a traceback, so only built-in modules load before it."""

import atexit
import gc
import io
import os
import sys

os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package


def main() -> None:
    try:
        from .stopping import exit_if_stopped, stop_on_signals

        stop_on_signals()
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        _run_command()
    finally:
        exit_if_stopped()


def _run_command() -> None:
    # The libraries make a great many lasting objects. Searching them for cycles, and again at exit, is slow.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from .address_space import reserve_little

    reserve_little()
    from .app import app_for
    from .console import exit_status_of

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit the locale
    try:
        app_for(sys.argv[1:])(prog_name="dyetrace")
    except Exception as error:
        sys.exit(exit_status_of(error))
