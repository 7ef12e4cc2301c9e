from .exceptions import pass_exceptions_up
from .hierarchy import offer_methods
from .inline import inline_library
from .startup import call_constructors
from .vtables import keep_final_vtables

__all__ = ["call_constructors", "inline_library", "keep_final_vtables", "offer_methods", "pass_exceptions_up"]
