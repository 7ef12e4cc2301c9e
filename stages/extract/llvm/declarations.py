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

    def handles(self, subprogram: str) -> list[str]:
        """For a function's result and each of its parameters: the opaque struct that it points to, or an empty name.

        Where it points to a pointer to one, the name has a star in front.
        """
        types = self._attribute(self._attribute(subprogram, "type"), "types")
        return [self._handle(each) for each in re.findall(r"!\d+|null", self._text(types).partition("=")[2])]

    def _handle(self, type_: str) -> str:
        """A struct is opaque if its users cannot see its fields, as they are not in the header that names it."""
        layers = self._layers(type_)
        tags = [tag for tag, _ in layers]
        at = next((at for at, tag in enumerate(tags) if tag in _RECORDS), 0)
        if not 0 < (pointers := tags[:at].count(_POINTER)) <= 2:
            return ""
        record = layers[at][1]
        files = {self._attribute(node, "file") for tag, node in layers[: at + 1] if tag == _TYPEDEF or node == record}
        home = self._attribute(self._attribute(record, "file"), "filename").rpartition("/")[2]
        is_public = _PUBLIC_HEADER.fullmatch(home) and len(files) == 1 and "FwdDecl" not in self._text(record)
        name = self._attribute(record, "name") or self._attribute(layers[at - 1][1], "name")
        return "" if is_public else "*" * (pointers - 1) + name
