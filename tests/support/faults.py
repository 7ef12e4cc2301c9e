"""Faults for dyetrace's own processes, chosen by the environment.

Run as a script, it is the `dyetrace` command. Dask workers take it as a preload script.

FAULT_FOLDER   where each batch that a solver finishes is logged, as a line of its seeds
FAULT          "N SIGNAL": a process sends itself the signal in the middle of batch N, counted over all processes;
               N may be `*` for every batch; SIGNAL may be `WAIT`, to wait there until `go` is in the folder
FAULT_KIND     the command kills itself when all but the manifest of an artifact of this kind is written
FAULT_VERSION  the release that a worker claims to be
FAULT_PYTHON   the Python that a worker claims to run on
"""

import itertools
import os
import signal
import time
from contextlib import suppress
from pathlib import Path


def next_batch_number(folder):
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder / f"began-{number}").touch(exist_ok=False)
            return number


def strike(folder, fault):
    while fault == "WAIT" and not (folder / "go").exists():
        time.sleep(0.05)
    if fault != "WAIT":
        os.kill(os.getpid(), signal.Signals[fault])


def watch_batches(folder, when, fault):
    from dyetrace.stages.solver.solve import Solver

    real = Solver.solve

    def solve(self, seeds, *rest):
        number = next_batch_number(folder)
        answer = real(self, seeds, *rest)  # any pairs are now half way into the store
        if when in ("*", str(number)):
            strike(folder, fault)
        with (folder / "solved").open("a") as log:
            log.write(" ".join(map(str, seeds.nodes)) + "\n")
        return answer

    Solver.solve = solve


def die_while_writing(kind):
    from dyetrace.pipeline.store.arrays import Draft
    from dyetrace.pipeline.store.backends import Folder

    def die_in(path):
        if path.startswith(f"artifacts/{kind}/") and "/parts/" not in path:
            strike(None, "SIGKILL")

    write_group, write = Draft.write_group, Folder.write
    Draft.write_group = lambda self: die_in(self._folder) or write_group(self)
    Folder.write = lambda self, path, data: die_in(path) or write(self, path, data)


def solved_seeds(folder):
    log = folder / "solved"
    return sorted(map(int, log.read_text().split())) if log.exists() else []


def dask_setup(worker):
    if "FAULT_VERSION" in os.environ:
        from dyetrace.pipeline import version

        version.VERSION = os.environ["FAULT_VERSION"]
    if "FAULT_PYTHON" in os.environ:
        from distributed import versions

        host = versions.get_system_info() | {"python": os.environ["FAULT_PYTHON"]}
        versions.get_system_info = lambda: host
    if "FAULT_FOLDER" in os.environ:
        watch_batches(Path(os.environ["FAULT_FOLDER"]), *os.environ.get("FAULT", "0 none").split())


if __name__ == "__main__":
    from dyetrace.pipeline.cli import main

    dask_setup(None)
    if "FAULT_KIND" in os.environ:
        die_while_writing(os.environ["FAULT_KIND"])
    main()
