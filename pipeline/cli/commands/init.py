"""`dyetrace init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from dyetrace.stages.model import InputError
from dyetrace.stages.witness import printable

TEMPLATE = Path(__file__).parents[2] / "assets" / "init"


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is not there.")] = Path()) -> None:
    """Write a small working job to edit. Replaces no file."""
    files = sorted(TEMPLATE.iterdir())
    if taken := [file.name for file in files if os.path.lexists(folder / file.name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}; nothing was written. Choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (folder / file.name).write_bytes(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write a job into {folder}: {error.strerror}") from None
    job = printable(shlex.quote(str(folder / "job.toml")))
    print(printable(f"Wrote {', '.join(file.name for file in files)} into {folder.absolute()}. Next:"))
    print(f"\n  dyetrace run {job}\n  dyetrace why {job} request system.command")
