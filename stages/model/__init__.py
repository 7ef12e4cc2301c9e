"""The types that stages share: the user's input, names and their numbers, a resolved query, and InputError."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
