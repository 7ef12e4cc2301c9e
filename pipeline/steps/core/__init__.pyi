from .guard import TooLarge, limited
from .keys import UNKNOWN, Key, key_of, known, read_facts, unknown_facts
from .resources import Observer, QueryContext, Ref, Resources, Shared
from .stage import Scope, Stage
from .workspace import Workspace

__all__ = [
    "UNKNOWN",
    "Key",
    "Observer",
    "QueryContext",
    "Ref",
    "Resources",
    "Scope",
    "Shared",
    "Stage",
    "TooLarge",
    "Workspace",
    "key_of",
    "known",
    "limited",
    "read_facts",
    "unknown_facts",
]
