"""What only the paths of a front end's program have: steps in words, and causes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
