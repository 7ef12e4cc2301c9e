"""What tells a new finding from a known one: levels, identities, baselines and ignore comments. Quick to import."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
