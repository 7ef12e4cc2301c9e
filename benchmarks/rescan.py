"""Time a first scan of a C program, and scans after a line is added to one of its files.

    python benchmarks/rescan.py PROGRAM FILE WORK

PROGRAM is a folder with a compile_commands.json, and is copied to WORK. The new line holds a flaw, so that the graph
changes and every stage runs again. It also goes first in FILE, so that all the rest of that file moves.
"""

import argparse
import shutil
import sys
from pathlib import Path

from programs import DATABASE, cpu_seconds
from stopwatch import time_process

EDITS = 3
LINE = 'char *getenv(const char *); int system(const char *); void edit{}(void) {{ system(getenv("A")); }}\n'


def scan(title: str, work: Path) -> None:
    before = cpu_seconds()
    timing = time_process([sys.executable, "-m", "dyetrace.pipeline", "scan", DATABASE], work)
    print(f"{title:<12}{timing.seconds:>8.1f}{cpu_seconds() - before:>8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).resolve())
    parser.add_argument("file", help="relative to PROGRAM")
    parser.add_argument("work", type=lambda text: Path(text).resolve(), help="must not exist")
    arguments = parser.parse_args()
    work = shutil.copytree(arguments.program, arguments.work)
    database, file = work / DATABASE, work / arguments.file
    database.write_text(database.read_text().replace(str(arguments.program), str(work)))
    print(f"{'':<12}{'wall s':>8}{'CPU s':>8}")
    scan("first scan", work)
    for edit in range(1, EDITS + 1):
        file.write_bytes(LINE.format(edit).encode() + file.read_bytes())
        scan(f"edit {edit}", work)


if __name__ == "__main__":
    main()
