"""Checks that jobs keep to `--memory`: each must finish or be refused, and peak at most a fifth above the limit.

A peak is the whole process's, with an empty store, less that of the job that `dyetrace init` writes. A job that
finishes must write the same bytes under every limit. Run it once beforehand, so that nothing is left to compile.

    python benchmarks/memory.py first/job.toml second/job.toml program.c
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import time_process

from dyetrace.pipeline.store import digest_file

DYETRACE = [sys.executable, "-m", "dyetrace.pipeline"]
REFUSED = 2
MOST_EXCESS = 0.2


def measure(job: Path, megabytes: int) -> tuple[int, str, dict[Path, str]]:
    """The peak in bytes, the error if it was refused, and the digests of its tables."""
    with TemporaryDirectory() as name:
        folder, verb = Path(name), "run" if job.suffix == ".toml" else "scan"
        command = [*DYETRACE, verb, job.resolve(), "--memory", f"{megabytes}MB", "--store", "store", "--out", "out"]
        peak = time_process(command, folder, statuses=(0, REFUSED)).peak_bytes
        last_line = (folder / "process.log").read_text().splitlines()[-1]
        error = last_line.removeprefix("error: ") if last_line.startswith("error: ") else ""
        return peak, error, {file.relative_to(folder): digest_file(file) for file in folder.glob("out/*/*/*.csv")}


def main(jobs: list[Path], megabytes: list[int]) -> None:
    with TemporaryDirectory() as folder:
        subprocess.run([*DYETRACE, "init", folder], check=True, capture_output=True)
        empty = min(measure(Path(folder, "job.toml"), megabytes[0])[0] for _ in range(2))
    print(f"An empty job takes {empty / 1e6:,.0f} MB.\n{'job':<32}{'limit':>6}{'peak':>6}  outcome")
    failed = False
    for job in jobs:
        expected = None
        for limit in megabytes:
            peak, error, written = measure(job, limit)
            expected, used = expected or written, (peak - empty) / 1e6
            faults = {
                "TOO HIGH": used > (1 + MOST_EXCESS) * limit,
                "OTHER BYTES": not error and written != expected,
                "NO REFUSAL": error and "needs" not in error,
            }
            outcome = "; ".join([*filter(faults.get, faults), error or "finished"])
            print(f"{job!s:<32}{limit:>6}{used:>6.0f}  {outcome}", flush=True)
            failed |= any(faults.values())
    sys.exit(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", type=Path, nargs="+", help="job files, or C files to scan")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[300, 600, 2000])
    main(**vars(parser.parse_args()))
