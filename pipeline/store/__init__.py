"""The store: checksummed Zarr artifacts, found by a hash of what made them. Quick to import and to ask."""

from .errors import Damaged, NewerFormat, StoreError
from .manifest import Manifest
from .store import Store

__all__ = ["Damaged", "Manifest", "NewerFormat", "Store", "StoreError"]
