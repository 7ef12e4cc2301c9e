"""The plain solvers. They define the answers that the fast paths are tested against, and that `--check` expects."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
