"""A job: its keys, the checks of their values, and the reading of a job file."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
