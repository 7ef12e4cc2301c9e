"""The `report` stage: the files that users read. `options`, `source_text` and `merge` import no heavy library."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
