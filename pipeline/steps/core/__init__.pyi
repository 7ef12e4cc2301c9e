from .keys import UNKNOWN, Key, key_of, known, read_facts, unknown_facts
from .resources import Observer, Ref, Resources, Shared
from .stage import Scope, Stage
from .workspace import Workspace

__all__ = [
    "UNKNOWN",
    "Key",
    "Observer",
    "Ref",
    "Resources",
    "Scope",
    "Shared",
    "Stage",
    "Workspace",
    "key_of",
    "known",
    "read_facts",
    "unknown_facts",
]
