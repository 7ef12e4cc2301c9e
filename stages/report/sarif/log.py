"""The frame of a SARIF 2.1.0 log. Each result has a line of its own, so logs merge without parsing their results."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

# Limits of GitHub code scanning
MAX_RESULTS = 25_000
MAX_FLOW_STEPS = 1_000
MAX_GZIPPED_BYTES = 10_000_000

Json = dict[str, Any]

_CLOSING = "]}]}"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def write_log(path: Path, rules: list[Json], results: Iterable[str], notices: Sequence[str]) -> None:
    notifications = [{"level": "warning", "message": {"text": notice}} for notice in notices]
    run = {
        "tool": {"driver": {"name": "dyetrace", "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(compact(log).removesuffix(_CLOSING))
        file.writelines(f"{',' if index else ''}\n{result}" for index, result in enumerate(results))
        file.write(f"\n{_CLOSING}\n")


def read_frame(path: Path) -> tuple[list[Json], list[str]]:
    """The rules and notices of a log from `write_log`."""
    with path.open(encoding="ascii") as file:
        (run,) = json.loads(file.readline() + _CLOSING)["runs"]
    notifications = run["invocations"][0]["toolExecutionNotifications"]
    return run["tool"]["driver"]["rules"], [notification["message"]["text"] for notification in notifications]


def read_results(path: Path) -> Iterator[str]:
    with path.open(encoding="ascii") as file:
        file.readline()
        yield from (line.rstrip(",\n") for line in file if line.startswith("{"))


def size_notices(path: Path) -> list[str]:
    if path.stat().st_size <= MAX_GZIPPED_BYTES:
        return []
    packer, size = zlib.compressobj(), 0
    with path.open("rb") as file:
        while size <= MAX_GZIPPED_BYTES and (block := file.read(1 << 22)):
            size += len(packer.compress(block))
    if size + len(packer.flush()) <= MAX_GZIPPED_BYTES:
        return []
    return [f"{path.name} is over the 10 MB, gzipped, that GitHub code scanning accepts; lower max_witnesses"]
