from .errors import Damaged, NewerFormat, StoreError
from .hashing import digest, digest_file
from .keys import STAGES, UNKNOWN, VERSIONS, Stage, Step, comes_before, key_of
from .manifest import Manifest
from .packing import as_bytes
from .store import Store
from .upkeep import Entry, collect_garbage, list_entries

__all__ = [
    "STAGES",
    "UNKNOWN",
    "VERSIONS",
    "Damaged",
    "Entry",
    "Manifest",
    "NewerFormat",
    "Stage",
    "Step",
    "Store",
    "StoreError",
    "as_bytes",
    "collect_garbage",
    "comes_before",
    "digest",
    "digest_file",
    "key_of",
    "list_entries",
]
