"""Where tasks run: in this process, on a local Dask cluster, or on an existing one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
