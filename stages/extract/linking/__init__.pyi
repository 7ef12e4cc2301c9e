from .linker import Object
from .merge import merged
from .programs import Linked, find_programs

__all__ = ["Linked", "Object", "find_programs", "merged"]
