"""The `dyetrace` command."""

import atexit
import gc
import io
import os
import signal
import sys

os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package


def main() -> None:
    # The libraries make a great many lasting objects. Searching them for cycles, and again at exit, is slow.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from .app import app
    from .console import exit_status_of

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit the locale
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, and so stops any workers
    try:
        app(prog_name="dyetrace")
    except Exception as error:
        sys.exit(exit_status_of(error))
