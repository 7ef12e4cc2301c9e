"""The stages as the cache sees them, one to a file: what each one's key holds, what it needs, and what it stores.

core/stage.py says what a stage is, and runs one. The work itself is in the top folder stages/.
Every run imports these files, so each imports NumPy and Arrow only inside the functions that do the work.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
