"""An artifact's manifest: the attributes of its Zarr group. It is written last, so it vouches for all the rest."""

import json
from dataclasses import dataclass
from typing import Any

from .errors import BadFile, NewerFormat
from .hashing import digest_bytes

FORMAT = 1
METADATA = "zarr.json"


@dataclass(frozen=True)
class Manifest:
    facts: dict[str, Any]  # what the stage wants known without reading an array
    layout: Any  # how the arrays make the value; see packing.py
    files: dict[str, tuple[int, str]]  # bytes and digest, by path

    @property
    def digest(self) -> str:
        """Of the value alone: equal values give equal digests, whatever their keys and facts."""
        return digest_bytes(json.dumps([self.layout, self.files]).encode())

    @property
    def nbytes(self) -> int:
        return sum(size for size, _ in self.files.values())

    def encode(self) -> bytes:
        body = {"format": FORMAT, "facts": self.facts, "layout": self.layout, "files": self.files}
        body["checksum"] = digest_bytes(json.dumps(body).encode())
        return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": {"dyetrace": body}}).encode()

    @classmethod
    def decode(cls, data: bytes, url: str) -> "Manifest":
        try:
            body = json.loads(data)["attributes"]["dyetrace"]
            if body["format"] > FORMAT:
                raise NewerFormat(
                    f"{url} has store format {body['format']}, and this release of dyetrace reads up to {FORMAT}. "
                    "Upgrade dyetrace, or use another --store"
                )
            manifest = cls(body["facts"], body["layout"], {path: tuple(each) for path, each in body["files"].items()})
            encoded = manifest.encode()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise BadFile("its manifest cannot be read") from error
        if encoded != data:
            raise BadFile("its manifest fails its checksum")
        return manifest
