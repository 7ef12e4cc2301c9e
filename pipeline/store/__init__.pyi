from .errors import Damaged, NewerFormat, StoreError
from .hashing import digest, digest_file
from .packing import as_bytes
from .store import Store
from .upkeep import Entry, collect_garbage, list_entries

__all__ = [
    "Damaged",
    "Entry",
    "NewerFormat",
    "Store",
    "StoreError",
    "as_bytes",
    "collect_garbage",
    "digest",
    "digest_file",
    "list_entries",
]
