"""What the debug information says of the types that the source declares, which the IR itself no longer shows."""

import re
from collections.abc import Callable
from functools import cache

_DEEPEST_TYPE = 8  # typedefs, qualifiers and pointers
_PUBLIC_HEADER = re.compile(r"(?!.*(priv|intern|impl)).*\.h\w*")
_POINTER, _CONST, _TYPEDEF = "DW_TAG_pointer_type", "DW_TAG_const_type", "DW_TAG_typedef"
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type")


class Declarations:
    """Its methods take nodes of metadata, such as `!17`."""

    def __init__(self, attribute: Callable[[str, str], str], text: Callable[[str], str]) -> None:
        self._attribute, self._text = attribute, text
        self._layers = cache(self._find_layers)

    def is_text(self, variable: str) -> bool:
        """Whether a variable is declared as `const char *`."""
        layers = self._layers(self._attribute(variable, "type"))
        return self.is_read_only(variable) and self._attribute(layers[-1][1], "name") == "char"

    def is_read_only(self, variable: str) -> bool:
        """Whether it is declared as a pointer to something constant that is no pointer."""
        tags = [tag for tag, _ in self._layers(self._attribute(variable, "type"))]
        return tags.count(_POINTER) == 1 and _CONST in tags[tags.index(_POINTER) :]

    def _find_layers(self, node: str) -> list[tuple[str, str]]:
        """The tag and node of a type, and of those that it is derived from."""
        layers = [(self._attribute(node, "tag"), node)]
        while layers[-1][0] and len(layers) <= _DEEPEST_TYPE and (node := self._attribute(node, "baseType")):
            layers.append((self._attribute(node, "tag"), node))
        return layers
