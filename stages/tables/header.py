"""Works out from a text file's first lines how it is written: separator, header, and anything above that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dyetrace.stages.model import InputError

from .schemas import EDGES, Schema, lacking_columns, match_columns
from .stray_lines import COMMENT
from .text import SPACES, Form, split_line

_SEPARATORS = "\t,;"
_CONTENT = re.compile(rb'[^\s,;"]')
_LINES_SEARCHED = 20
_NAMES_THAT_ARE_NO_CHANCE = 3  # a row with this many known column names is always taken for the header


@dataclass(frozen=True)
class _Line:
    number: int
    start: int
    end: int
    text: str


class FormFinder:
    def __init__(
        self, path: Path, data: bytes, schema: Schema, header: bool | None, aliases: Sequence[tuple[str, str]]
    ) -> None:
        self.path, self.data, self.schema, self.header, self.aliases = path, data, schema, header, aliases
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.lines = _first_lines(data)
        self.declared = ""  # the separator, if the file opens with Excel's `sep=` line
        if self.lines and (match := re.fullmatch(r'(?i)"?sep=([\t!#-~])"?[,;\s]*', self.lines[0].text)):
            self.declared, self.lines = match[1], self.lines[1:]
        self.warnings: list[str] = []

    def find(self) -> Form:
        if not self.lines:
            return Form("\t", False, self.schema.columns, (), len(self.data), 1)
        bare = self._without_header()
        if form := self._with_header(may_lack_one=bare is not None):
            return form
        if bare is None:
            raise self._no_header()
        self._refuse_if_header_like(bare)
        return bare

    def _keys(self, line: _Line, separator: str) -> list[str]:
        return match_columns(split_line(line.text, separator), self.schema, self.aliases)

    def _with_header(self, may_lack_one: bool) -> Form | None:
        is_facts = self.suffix == ".facts"  # it has no quotes or titles, but a header may have been added by hand
        for index, line in enumerate(self.lines[:1] if is_facts else self.lines):
            for separator in "\t" if is_facts else self.declared + _SEPARATORS + SPACES * self.schema.of_edges:
                keys = self._keys(line, separator)
                if not set(self.schema.required) <= set(keys):
                    continue
                if COMMENT.match(line.text) and "src" not in line.text.lower().split("\t") and self.schema.of_edges:
                    continue  # `# from to` is a comment, though a table's first column may be named #
                above = self.lines[:index]
                below_data = any(self._could_be_row(other, separator) for other in above)
                if may_lack_one and self._is_data(index, keys, separator, below_data):
                    return None
                self._skip_title(above, line, below_data)
                names = tuple(split_line(line.text, separator))
                quoted = separator != SPACES and not is_facts
                return Form(separator, quoted, tuple(keys), names, line.end, line.number + 1)
        return None

    def _could_be_row(self, line: _Line, separator: str) -> bool:
        if self.schema.of_edges and COMMENT.match(line.text):
            return False
        return sum(map(bool, split_line(line.text, separator))) >= len(self.schema.required)

    def _is_data(self, index: int, keys: list[str], separator: str, below_data: bool) -> bool:
        """Whether a line that looks like a header is a row, since nodes may be called `src`, `sink` or `node`."""
        known = sum(key in self.schema.columns for key in keys)
        if known >= _NAMES_THAT_ARE_NO_CHANCE:
            return False
        if below_data:
            return True
        if self.header is False and known == len(keys):
            return self.schema.header_may_be_data
        if not self.schema.of_edges or separator not in "\t ":
            return False
        line, below = self.lines[index], [split_line(other.text, separator) for other in self.lines[index + 1 :]]
        ends = [split_line(line.text, separator)[keys.index(end)] for end in EDGES.required]
        is_table = self.suffix in (".csv", ".tsv")
        is_plain_header = known == len(keys) and not re.search(r"(?i)sink|call|^[uv]$", ends[1])
        if is_table and [end.lower() for end in ends] == ["src", "dst"]:
            return False
        if self.header is False or not below:
            return self.header is False or not is_plain_header
        are_nodes = any(self._is_cell_elsewhere(end, line) for end in ends)
        are_numbers = all(
            _is_integer(cells[keys.index(end)])
            for cells in below[:1]
            for end in EDGES.required
            if keys.index(end) < len(cells)
        )
        if are_nodes and (not is_plain_header or ends != ["src", "dst"]):
            return True
        if not are_nodes and (is_plain_header or are_numbers):
            return False
        advice = "under [graph], header = true says that it is the header, and header = false that it is an edge"
        raise InputError(f"{self.path}, line {line.number}: {line.text[:80]!r} may be a header or an edge; {advice}")

    def _is_cell_elsewhere(self, word: str, line: _Line) -> bool:
        """In a line that is no repeat of this one."""
        cell, text = word.encode(), line.text.encode()
        if self.data.find(cell, line.end) < 0:
            return False
        return bool(re.search(rb"(?<!\S)%s(?!\S)" % re.escape(cell), self.data[line.end :].replace(text + b"\n", b"")))

    def _skip_title(self, above: list[_Line], header: _Line, could_be_data: bool) -> None:
        if could_be_data:
            cause = f"the header is on line {header.number}, and this may be a title or a row"
            raise InputError(f"{self.path}, line {above[0].number}: {cause}; remove what stands above the header")
        if above:
            self.warnings.append(f"{self.path}: skipped the title above the header on line {header.number}")

    def _without_header(self) -> Form | None:
        """The file's form if it has no header, or None if it must have one."""
        line = self.lines[0]
        separator = self._likely_separator()
        cells = split_line(line.text, separator)
        as_tools_write = separator in "\t " and (self.schema.of_edges or (self.suffix == ".csv" and "\t" in line.text))
        if self.suffix == ".facts":
            separator, quoted = "\t", False
        elif self.header:
            return None
        elif as_tools_write:  # analysis tools quote nothing, so a quote is part of a name unless every cell is quoted
            quoted = separator != SPACES and bool(re.fullmatch(r'"[^"]*"(\t"[^"]*")*\s*', line.text))
        elif self.header is False or all(_is_integer(cell) for cell in cells if cell):
            quoted = True
        else:
            return None
        return Form(separator, quoted, self.schema.columns, (), line.start, line.number)

    def _likely_separator(self) -> str:
        if self.declared:
            return self.declared
        text = self.lines[0].text
        if "\t" in text or (self.schema.of_edges and b"\t" in self.data):
            return "\t"
        separator = max(_SEPARATORS, key=lambda separator: len(split_line(text, separator)))
        if not self.schema.of_edges:
            return separator
        words = text.split()
        spaced = self.suffix != ".csv" and len(words) > 1 and not words[0].endswith(separator)
        return SPACES if spaced or separator == "\t" else separator

    def _refuse_if_header_like(self, form: Form) -> None:
        """Only some of its names are those of columns. A node may well be called `src`, but no block `block`."""
        line = self.lines[0]
        keys = self._keys(line, form.separator)
        named = any(key == column for key, column in zip(keys, self.schema.required, strict=False))
        if named and self.header is None and not self.schema.header_may_be_data and not any(map(_is_integer, keys)):
            cause = f"this may be a row, or a header that {lacking_columns(keys, self.schema)}"
            advice = "under [graph], columns maps other names to those, and header = false says that it is a row"
            raise InputError(f"{self.path}, line {line.number}: {cause}; {advice}")

    def _no_header(self) -> InputError:
        candidates = [
            (line, self._keys(line, separator)) for line in self.lines for separator in self.declared + _SEPARATORS
        ]
        line, keys = max(candidates, key=lambda found: len(set(found[1]) & set(self.schema.columns)))
        advice = "split by tabs, commas or semicolons; [graph.columns] maps other names to them"
        if set(keys) & set(self.schema.columns):
            cause = f"the header {lacking_columns(keys, self.schema)}, {advice}"
        else:
            expected = f"The {self.schema.name} table has the columns {self.schema.describe()}"
            cause = (
                f"{line.text[:80]!r} is no header. {expected}, {advice}. With no header, set header = false in [graph]"
            )
        return InputError(f"{self.path}, line {line.number}: {cause}")


def _first_lines(data: bytes) -> list[_Line]:
    """Returns the first lines that are not blank."""
    lines: list[_Line] = []
    end, number = 0, 0
    while len(lines) < _LINES_SEARCHED and (found := _CONTENT.search(data, end)):
        start = max(end, data.rfind(b"\n", end, found.start()) + 1)
        number += data.count(b"\n", end, start) + 1
        end = data.find(b"\n", start) + 1 or len(data)
        text = data[start:end].decode().removesuffix("\n")
        if re.search(r'[^\s,;"]', text):  # there are spaces outside ASCII too
            lines.append(_Line(number, start, end, text))
    return lines


def _is_integer(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+", cell))
