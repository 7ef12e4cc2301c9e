from .handles import summarized
from .runtime import UNWIND, Runtime, with_plain_array_sizes
from .string_tests import note_string_test

__all__ = ["UNWIND", "Runtime", "note_string_test", "summarized", "with_plain_array_sizes"]
