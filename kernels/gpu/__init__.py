"""The wgpu engine. Each module launches the kernel of its name in wgsl/."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
