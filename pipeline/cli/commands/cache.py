"""`dyetrace cache ls`, `verify` and `gc`."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import typer
from pydantic import ByteSize, TypeAdapter, ValidationError

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import FAILURE, print_json, print_table
from dyetrace.pipeline.store import Damaged, Entry, NewerFormat, Store, collect_garbage, list_entries
from dyetrace.stages.model import InputError
from dyetrace.stages.witness import printable

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
AGE = re.compile(r"(\d+(?:\.\d+)?) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)")
SIZE = re.compile(r"\d+(\.\d+)? *[A-Za-z]*")

OlderThan = Annotated[str | None, typer.Option(metavar="AGE", help="Remove what was not used for this long: 12h, 30d.")]
MaxSize = Annotated[str | None, typer.Option(metavar="SIZE", help="Remove the least recently used down to this: 20GB.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would go, and remove nothing.")]

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, check and prune the store.")


@app.command()
def ls(store: options.StoreAt = None, as_json: options.AsJson = False) -> None:
    """List the artifacts, the least recently used first."""
    opened = _open(store)
    entries = list_entries(opened)
    rows, total = [_describe(entry) for entry in entries], sum(entry.nbytes for entry in entries)
    if as_json:
        return print_json({"store": opened.location, "bytes": total, "artifacts": rows})
    if rows:
        heading = ["kind", "key", "bytes", "last used", ""]
        print_table([[*list(row.values())[:-1], "" if row["whole"] else "unfinished"] for row in rows], heading)
    print(printable(f"{opened.location} holds {_amount(entries)}."))


@app.command()
def verify(store: options.StoreAt = None, as_json: options.AsJson = False) -> None:
    """Check every file's checksum. Damaged artifacts are removed, so that runs make them again; exits 3 if any is."""
    opened = _open(store)
    entries = [entry for entry in list_entries(opened) if entry.is_whole]
    faults = [_describe(entry) | {"fault": fault} for entry in entries if (fault := _fault(opened, entry))]
    if as_json:
        print_json({"store": opened.location, "checked": len(entries), "faults": faults})
    else:
        for each in faults:
            print(printable(each["fault"]))
        print(printable(f"Checked {_amount(entries)} in {opened.location}: {len(faults) or 'none'} failed."))
    raise typer.Exit(FAILURE if faults else 0)


@app.command()
def gc(
    store: options.StoreAt = None,
    older_than: OlderThan = None,
    max_size: MaxSize = None,
    dry_run: DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Remove artifacts by age or size, and what killed runs left. Spares what running jobs use, and others' files."""
    opened = _open(store)
    age, size = None if older_than is None else _seconds(older_than), None if max_size is None else _bytes(max_size)
    done = collect_garbage(opened, age, size, dry_run)
    if as_json:
        lists = {"removed": list(map(_describe, done.removed)), "spared": list(map(_describe, done.spared))}
        return print_json({"store": opened.location, "dry_run": dry_run, "bytes_left": done.bytes_left, **lists})
    print(f"{'Would remove' if dry_run else 'Removed'} {_amount(done.removed)}, leaving {_size(done.bytes_left)}.")
    if done.spared:
        print(f"Spared {_amount(done.spared)} that a running job uses, or a newer release wrote.")
    if age is None and size is None:
        print("To remove finished artifacts, give --older-than or --max-size.")


def _open(location: str | None) -> Store:
    return Store(options.settings_from({"store": location}).store)


def _fault(store: Store, entry: Entry) -> str | None:
    try:
        store.verify(entry.kind, entry.key)
    except Damaged as damage:
        return f"{damage}; it was removed"
    except NewerFormat as error:
        return str(error)
    return None


def _describe(entry: Entry) -> dict[str, Any]:
    last_used = datetime.fromtimestamp(entry.last_used).astimezone().isoformat(timespec="seconds")
    return {
        "kind": entry.kind,
        "key": entry.key,
        "bytes": entry.nbytes,
        "last_used": last_used,
        "whole": entry.is_whole,
    }


def _seconds(text: str) -> float:
    if text.strip() == "0":
        return 0
    if not (age := AGE.fullmatch(text.strip().lower())):
        raise InputError(f"--older-than: expected a number and one of {', '.join(SECONDS)}, as in 30d, not {text!r}")
    return float(age[1]) * SECONDS[age[2][0]]


def _bytes(text: str) -> int:
    with suppress(ValidationError):
        if SIZE.fullmatch(text.strip()):  # pydantic stops at the first odd character, and would take 1,5GB for 1 byte
            return TypeAdapter(ByteSize).validate_python(text)
    raise InputError(f"--max-size: expected a size such as 500MB or 1.5GiB, not {text!r}")


def _size(nbytes: int) -> str:
    return ByteSize(nbytes).human_readable(decimal=True, separator=" ")


def _amount(entries: list[Entry]) -> str:
    return f"{len(entries):,} artifact{'s' * (len(entries) != 1)} ({_size(sum(entry.nbytes for entry in entries))})"
