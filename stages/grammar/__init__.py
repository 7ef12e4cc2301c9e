"""Context-free grammars: read one, compile it to a recursive state machine, and explode a graph by that."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
