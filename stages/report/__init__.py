"""The `report` stage: the files that users read. outputs.py lists them, and write.py writes them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
