"""The store: checksummed Zarr artifacts, found by a hash of what made them. Quick to import and to ask."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
