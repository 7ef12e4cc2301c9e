"""Ends the command on Ctrl-C or SIGTERM, whatever it is doing.

The signal raises SystemExit, so that the run tidies up as it unwinds. But Python runs a handler only between bytecodes
of the main thread, and a library may swallow the exception or make another of it. So a second thread hears of the
signal too, and ends the process if it is still there a moment later. That loses nothing that was finished, since the
store and the results folder are made to survive a kill.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

GRACE_SECONDS = 0.7
LAST_SECONDS = 1.4
CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"

_status = 0
_ending = threading.Lock()


def stop_on_signals() -> None:
    """A signal that is already ignored, as in a shell's background job, stays ignored."""
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told, warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(heard, numbers), name="dyetrace-stop", daemon=True).start()
    for number in numbers:
        signal.signal(number, _unwind)


def exit_if_stopped() -> None:
    """An error after the signal is caused by the signal, so it is not reported."""
    if _status:
        sys.exit(_status)


def _unwind(number: int, frame: object) -> None:
    signal.signal(number, lambda *_: None)  # a second Ctrl-C must not cut the tidying short
    _begin_to_stop(number)
    exit_if_stopped()


def _begin_to_stop(number: int) -> None:
    """Takes down any progress bar, and silences the libraries that are cut off in mid-step."""
    global _status
    _status = _status or 128 + number
    with suppress(OSError):
        _take_down_bar()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _watch(heard: int, numbers: list[signal.Signals]) -> None:
    while (number := os.read(heard, 1)[0]) not in numbers:
        pass
    threading.Timer(LAST_SECONDS, os._exit, [128 + number]).start()  # in case the import of psutil hangs
    _begin_to_stop(number)
    time.sleep(GRACE_SECONDS)
    _end(_status)


def end_now(status: int, say_why: Callable[[], None]) -> NoReturn:
    """Ends the process from any thread, without unwinding."""
    with _ending:
        try:
            sys.stderr = sys.__stderr__  # a progress bar may have taken it over
            _take_down_bar()
            say_why()
            sys.stdout.flush()
        finally:
            _end(status)


def _take_down_bar() -> None:
    if os.isatty(2):
        os.write(2, CLEAR_LINE_AND_SHOW_CURSOR)


def _end(status: int) -> NoReturn:
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.terminate()
    os._exit(status)
