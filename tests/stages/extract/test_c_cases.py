"""The programs in programs/flows and programs/noise. A line's mark says how high its findings may be.

Beside a program, a .toml has its rules, a .cflags its compiler's flags, and a .flags its --entry.
"""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from c_programs import shipped_rules
from test_c_rules import MARKS, levels_by_line

from dyetrace.stages.extract.analysis import analyze
from dyetrace.stages.extract.llvm.program import parse
from dyetrace.stages.extract.models import RuleFile, RuleSet

PROGRAMS = Path(__file__).with_name("programs")
FILES = sorted(
    file for folder in ("flows", "noise") for file in PROGRAMS.glob(f"{folder}/*.c*") if file.suffix != ".cflags"
)
PACKAGES = (
    "libcurl4-openssl-dev libevent-dev libfcgi-dev libmicrohttpd-dev libpq-dev libsqlite3-dev libssl-dev libuv1-dev"
)
CXX_FLAGS = ["-std=gnu++17", "-Xclang", "-disable-llvm-passes"]


def beside(file, suffix):
    return file.with_suffix(suffix).read_text() if file.with_suffix(suffix).exists() else ""


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_every_marked_line(clang, need, file):
    flags = [*beside(file, ".cflags").split(), *CXX_FLAGS * (file.suffix == ".cpp")]
    command = [clang, "-c", "-emit-llvm", "-g", "-w", "-fno-discard-value-names", *flags, file, "-o", "-"]
    done = subprocess.run(command, capture_output=True)
    need(b"file not found" not in done.stderr, f"a library's headers are missing: apt install {PACKAGES}")
    assert not done.returncode, done.stderr
    rules = RuleSet([*shipped_rules(), RuleFile(**tomllib.loads(beside(file, ".toml")))])
    result = analyze([parse(file.name, done.stdout, file.parent)], rules, beside(file, ".flags").split()[1:])
    found = levels_by_line(result.graph, rules)
    marks = [re.search(rf"/\* ({'|'.join(MARKS)}) \*/$", line) for line in file.read_text().splitlines()]
    judged = [(line, found.get(line, "none"), mark) for line, mark in enumerate(marks, 1) if mark]
    wrong = [f"{line}: {level}: {mark.string.strip()}" for line, level, mark in judged if level not in MARKS[mark[1]]]
    assert judged and not wrong, "\n".join(["", *wrong])
