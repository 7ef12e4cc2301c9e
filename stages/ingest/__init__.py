"""The `ingest` stage: from users' tables to integer rules and a catalog of names, and from selectors to rows."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
