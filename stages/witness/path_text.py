"""A path as the terminal shows it. Nothing here parses markup, so names stay text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .printable import printable

if TYPE_CHECKING:
    from rich.text import Text

MAX_INDENT = 24
VIA_STYLES = {"start": "bold", "flow": "dim", "call": "cyan", "return": "cyan", "jump": "magenta", "summary": "yellow"}


@dataclass(frozen=True)
class Place:
    node: str
    file: str | None
    line: int | None
    column: int | None
    text: str | None

    @property
    def where(self) -> str:
        """`file:line`, or as much of it as is known."""
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


@dataclass(frozen=True)
class Step:
    place: Place
    via: str
    site: str | None
    depth: int
    label: str | None = None  # with `index`, of the edge
    index: str | None = None
    proc: str | None = None

    @property
    def edge(self) -> str | None:
        """As a grammar writes it, with its index in brackets. A call, a return or a jump is shown as that."""
        if self.label is None or self.via not in ("flow", "back"):
            return None
        return "~" * (self.via == "back") + self.label + ("" if self.index is None else f"[{self.index}]")


def path_text(steps: Sequence[Step], remarks: Mapping[int, str] | None = None) -> "Text":
    """A line a step, indented by call depth. A remark goes under the step whose index it has."""
    from rich.text import Text  # every report imports this file, and few print a path

    width = max(len(printable(step.place.where)) for step in steps)
    lines = []
    for index, step in enumerate(steps):
        where = printable(step.place.where).ljust(width + 2 if width else 0)
        indent = "  " * min(step.depth, MAX_INDENT)
        how = (printable(step.edge), "cyan") if step.edge else (step.via, VIA_STYLES[step.via])
        line = Text.assemble("  ", (where, "green"), indent, how, " ")
        line.append(printable(step.place.node), "bold" if index in (0, len(steps) - 1) else "")
        line.append("" if step.site is None else f" (site {printable(step.site)})", "dim")
        line.append(f"  {printable(step.place.text.strip())}" if step.place.text else "", "italic dim")
        lines.append(line)
        if remarks and index in remarks:
            lines.append(Text(f"  {' ' * len(where)}{indent}^ {printable(remarks[index])}", "bold red"))
    return Text("\n").join(lines)


def story_text(steps: Sequence[Step]) -> "Text":
    """As `path_text`, with only what the steps say. The names of a front end's nodes mean nothing to users."""
    from rich.text import Text

    width, top = max(len(printable(step.place.where)) for step in steps), min(step.depth for step in steps)
    return Text("\n").join(
        Text.assemble(
            "  ",
            (printable(step.place.where).ljust(width + 2), "green"),
            "  " * min(step.depth - top, MAX_INDENT),
            (printable(step.place.text or ""), VIA_STYLES["jump"] if step.via == "jump" else ""),
        )
        for step in steps
    )


def outline(steps: Sequence[Step]) -> list[int]:
    """The steps that a reader of the source needs: the ends, and those that cross a call or come to another line.

    Where no step has a location, that is all of them.
    """
    if not any(step.place.file for step in steps):
        return list(range(len(steps)))
    kept, last = [0], steps[0].place
    for index in range(1, len(steps)):
        place = steps[index].place
        moved = steps[index].via != "flow" or place.line != last.line or place.file != last.file
        if (place.file and moved) or index == len(steps) - 1:
            kept.append(index)
            last = place
    return kept
