"""What the engines share: array types, the CSR, the codes that host and device agree on, and errors."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
