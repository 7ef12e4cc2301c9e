"""An artifact's manifest. It is written last, so it vouches for all the rest, and it is read without zarr."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .errors import BadFile, NewerFormat
from .hashing import digest_bytes
from .packing import pack

FORMAT = 2
GROUP = "zarr.json"  # the manifest is an attribute of the artifact's Zarr group
RECORD = "record.json"  # or this file, if the artifact has no Zarr array and so is no group
MANIFEST_FILES = (GROUP, RECORD)


class Packed(NamedTuple):
    """Where a small array lies among the others."""

    offset: int
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Manifest:
    facts: dict[str, Any]  # what the stage wants known without reading an array
    layout: Any  # how the arrays make the value; see packing.py
    nbytes: int  # of the value's arrays
    files: dict[str, tuple[int, str]] = field(default_factory=dict)  # bytes and digest by path, once they are written
    packed: dict[str, Packed] = field(default_factory=dict)
    zeros: dict[str, list[int]] = field(default_factory=dict)  # by array, the first row of each chunk that has no file

    def attributes(self) -> dict[str, Any]:
        body = {"format": FORMAT} | vars(self)
        return {"dyetrace": body | {"checksum": _checksum(body)}}

    @classmethod
    def decode(cls, data: bytes, url: str) -> Manifest:
        """From either of the MANIFEST_FILES. Format 1 has no `nbytes`, and packs no array."""
        try:
            document = json.loads(data)
            body = document.get("attributes", document)["dyetrace"]
            if body["format"] > FORMAT:
                raise NewerFormat(
                    f"{url} has store format {body['format']}, and this release of dyetrace reads up to {FORMAT}. "
                    "Upgrade dyetrace, or use another --store"
                )
            if body.pop("checksum") != _checksum(body):
                raise BadFile("its manifest fails its checksum")
            files = {path: tuple(each) for path, each in body["files"].items()}
            packed = {name: Packed(*each) for name, each in body.get("packed", {}).items()}
            nbytes = body.get("nbytes", sum(size for size, _ in files.values()))
            return cls(body["facts"], body["layout"], nbytes, files, packed, body.get("zeros", {}))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise BadFile("its manifest cannot be read") from error

    def checked(self, path: str, data: bytes | memoryview | None) -> bytes | memoryview:
        """Raises BadFile unless this is the file that was written."""
        if data is None or path not in self.files:
            raise BadFile(f"{path} is missing")
        size, checksum = self.files[path]
        if len(data) != size:
            raise BadFile(f"{path} has {len(data):,} bytes, not {size:,}")
        if digest_bytes(data) != checksum:
            raise BadFile(f"{path} fails its checksum")
        return data


def describe(value: Any, facts: Mapping[str, Any] | None) -> tuple[Manifest, dict[str, Any]]:
    """The manifest of a value that is yet to be written, and its arrays. The facts are as they will be read back."""
    arrays: dict[str, Any] = {}
    layout = pack(value, arrays.__setitem__)
    return Manifest(json.loads(json.dumps(dict(facts or {}))), layout, sum(a.nbytes for a in arrays.values())), arrays


def _checksum(body: Mapping[str, Any]) -> str:
    return digest_bytes(json.dumps(body).encode())
