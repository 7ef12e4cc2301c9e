import os
import shutil
import signal
from pathlib import Path

import pytest
from jobs import FILES, write

from dyetrace.kernels.gpu.runtime.adapters import INSTALL_HINT, list_adapters
from dyetrace.kernels.gpu.runtime.device import Device

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def need():
    """Skips a test for want of something, or fails it where DYETRACE_NO_SKIPS is set, as in CI."""

    def check(present, remedy):
        if not present:
            (pytest.fail if os.environ.get("DYETRACE_NO_SKIPS") else pytest.skip)(remedy)

    return check


@pytest.fixture(scope="session")
def device(need):
    need(list_adapters(), f"no wgpu adapter: {INSTALL_HINT}")
    return Device.open()


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def engine_name(request):
    if request.param == "gpu":
        request.getfixturevalue("device")
    return request.param


@pytest.fixture(scope="session")
def corpus(need):
    """The folder of outside test data: graphs/, cases/ and the SARIF schema.

    A machine that has none says so with DYETRACE_CORPUS=none. Only then do these tests skip under DYETRACE_NO_SKIPS.
    """
    folder = os.environ.get("DYETRACE_CORPUS")
    if folder == "none":
        pytest.skip("this machine has no outside test data")
    need(folder, "set DYETRACE_CORPUS to the folder of outside test data, or to `none`")
    assert Path(folder).is_dir(), f"DYETRACE_CORPUS is {folder}, which is no folder"
    return Path(folder)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory, with a small job in it."""
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def clang(need):
    need(shutil.which("clang"), "no clang on the PATH: apt install clang")
    return "clang"
