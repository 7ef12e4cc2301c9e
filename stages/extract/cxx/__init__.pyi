from .exceptions import pass_exceptions_up
from .inline import inline_library
from .startup import call_constructors
from .vtables import keep_final_vtables

__all__ = ["call_constructors", "inline_library", "keep_final_vtables", "pass_exceptions_up"]
