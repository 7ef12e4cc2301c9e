"""The `ingest` stage: turns users' tables into integer rules and a catalog of names, and selectors into nodes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
