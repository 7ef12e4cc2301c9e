"""Ctrl-C and SIGTERM end the command, wherever they find it."""

import re
import subprocess
import sys

import pytest
from jobs import ran, run_job

pytestmark = pytest.mark.usefixtures("project")

SCRIPT = """
import ctypes, os, signal, subprocess, sys
from importlib.machinery import ModuleSpec
from dyetrace.pipeline.cli import main

def send():
    os.kill(os.getpid(), signal.{name})

def never_returns():
    subprocess.Popen(["sleep", "100"])  # it holds our pipes, so the test waits for its end too
    subprocess.Popen(["sh", "-c", f"sleep 0.2; kill -{{signal.{name}:d}} {{os.getpid()}}"])
    lock = ctypes.create_string_buffer(256)
    for _ in range(2):
        ctypes.CDLL(None).pthread_mutex_lock(lock)

def makes_another_error():
    try:
        send()
    except BaseException as error:
        raise ImportError("as a compiled module does") from error

def swallows_it():
    try:
        send()
    except BaseException:
        signal.pause()

class Importing:
    def find_spec(self, name, *rest):
        return ModuleSpec(name, self) if name == "{module}" else None

    def create_module(self, spec):
        pass

    def exec_module(self, module):
        {action}()

sys.meta_path.insert(0, Importing())
main()
"""


def stopped(action, module, name="SIGINT"):
    script = SCRIPT.format(action=action, module=module, name=name)
    ended = subprocess.run([sys.executable, "-c", script, "run", "job.toml"], capture_output=True, timeout=30)
    # A slow start is not an error, but is reported.
    return ended.returncode, re.sub(rb"(\w+( q)?: (running|\d+%.*))\n", b"", ended.stderr)


@pytest.mark.parametrize("action", ["send", "makes_another_error", "swallows_it"])
def test_ctrl_c_during_the_imports(action):
    assert stopped(action, "typer") == (130, b"")


def test_an_error_that_comes_of_ctrl_c_is_not_reported():
    assert stopped("makes_another_error", "pyarrow") == (130, b"")


def test_sigterm_in_compiled_code():
    assert stopped("never_returns", "typer", "SIGTERM") == (143, b"")


def test_ctrl_c_in_compiled_code_leaves_no_child_and_the_next_run_goes_on():
    assert stopped("never_returns", "dyetrace.stages.solver.schedule") == (130, b"")
    assert ran(run_job()) == ["schedule", "solve", "report"]
