"""Parses files side by side. The parser is Python, so each thread hands its files to a process of its own.

These are plain subprocesses, as `multiprocessing` would run the main script of a program that uses the API again.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

from dyetrace.stages.model import InputError

IN_PROCESS_BYTES = 200_000  # so much is parsed here, in less time than a process takes to start


class Parsers(ExitStack):
    """Threads may share it. Its processes end when it is closed."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root, self._lock, self._own = root, threading.Lock(), threading.local()
        self._bytes = 0

    def parse(self, name: str, content: bytes) -> bytes:
        with self._lock:
            self._bytes += len(content)
            if self._bytes <= IN_PROCESS_BYTES:
                from .program import parse

                return parse(name, content, self._root)
            if not hasattr(self._own, "process"):
                self._own.process = self.enter_context(_start())
                self.callback(self._own.process.kill)  # it has nothing to save, and would free each of its objects
        process = self._own.process
        try:
            pickle.dump((name, content, self._root), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            raise InputError(f"{name}: the process that read its IR ended with status {process.wait()}") from None
        if isinstance(answer, str):
            raise InputError(answer)
        return answer


def _start() -> subprocess.Popen[bytes]:
    """With -P and this process's path, no module is imported from the folder that is being scanned."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def _serve() -> None:
    import gc
    import signal

    from .program import parse

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # nearly all that a file makes lives until the file is done
    gc.freeze()
    requests = os.fdopen(sys.stdin.fileno(), "rb")
    while requests.peek():
        try:
            answer: bytes | str = parse(*pickle.load(requests))
        except InputError as error:
            answer = str(error)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        gc.collect()


if __name__ == "__main__":
    _serve()
