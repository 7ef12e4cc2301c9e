"""Scan real programs, and print their reached sinks and pairs, time and memory.

    python benchmarks/programs.py FOLDER WORK [NAME...] [--witnesses N] [--seed S]

Each folder in FOLDER that has a compile_commands.json is a program. Each scan starts with an empty store, and leaves
its results in WORK/NAME. The memory is that of the main process. With --witnesses, nothing is scanned: so many of the
pairs that the last scan of each program reached are drawn, and their paths are printed with the source text, to be
judged.
"""

import argparse
import csv
import json
import random
import resource
import shutil
import sys
from pathlib import Path

from stopwatch import time_process

DATABASE = "compile_commands.json"
ROW = "{:<22}{:>10}{:>10}{:>8}{:>9}{:>9}{:>9}"


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def lines_of(program: Path) -> int:
    """Of the files that are compiled, without what they include."""
    files = {Path(entry["directory"], entry["file"]) for entry in json.loads((program / DATABASE).read_text())}
    return sum((program / file).read_bytes().count(b"\n") for file in files)


def scan(program: Path, work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    command = [sys.executable, "-m", "dyetrace.pipeline", "scan", program / DATABASE, "--source-root", program]
    before = cpu_seconds()
    timing = time_process([*command, "--engine", "cpu", "--emit-tables", "tables"], work)
    results = work / "dyetrace-out" / "scan"
    findings = json.loads((results / "findings.sarif").read_text())["runs"][0]["results"]
    sinks = len({(each["ruleId"], json.dumps(each["locations"])) for each in findings})
    pairs = sum(len(file.read_text().splitlines()) - 1 for file in results.glob("*/pairs.csv"))
    cost = f"{timing.seconds:.1f}", f"{cpu_seconds() - before:.1f}", f"{timing.peak_bytes / 1e9:.2f}"
    print(ROW.format(program.name, f"{lines_of(program):,}", sinks, pairs, *cost), flush=True)


def print_witnesses(program: Path, work: Path, count: int, seed: int) -> None:
    witnesses = [
        (file.parent.name, json.loads(line))
        for file in sorted(work.glob("dyetrace-out/scan/*/witnesses.jsonl"))
        for line in file.read_text().splitlines()
    ]
    with (work / "tables" / "locations.csv").open(newline="") as table:
        places = {(row["proc"], row["block"]): row for row in csv.DictReader(table)}
    for rule, witness in random.Random(seed).sample(witnesses, min(count, len(witnesses))):
        print(f"\n{program.name}, {rule}")
        for step in witness["steps"]:
            if place := places.get((step["node_proc"], step["node_block"])):
                code = (program / place["file"]).read_text(errors="replace").split("\n")[int(place["line"]) - 1]
                print(f"  {place['file']}:{place['line']}  {place['text']}  |  {code.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", help="only these programs")
    parser.add_argument("--witnesses", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = arguments.names or sorted(file.parent.name for file in arguments.folder.glob(f"*/{DATABASE}"))
    if not names:
        sys.exit(f"no folder in {arguments.folder} has a {DATABASE}")
    if not arguments.witnesses:
        print(ROW.format("program", "lines", "sinks", "pairs", "wall s", "CPU s", "GB"))
    for name in names:
        if arguments.witnesses:
            print_witnesses(arguments.folder / name, arguments.work / name, arguments.witnesses, arguments.seed)
        else:
            scan(arguments.folder / name, arguments.work / name)


if __name__ == "__main__":
    main()
