from .compiler import Clang, Preprocessed
from .inputs import find_build
from .paths import relative_to
from .units import Build, CompileError, Failure, Unit

__all__ = ["Build", "Clang", "CompileError", "Failure", "Preprocessed", "Unit", "find_build", "relative_to"]
