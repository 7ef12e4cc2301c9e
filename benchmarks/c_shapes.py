"""How `extract` grows when a C program of an awkward shape grows tenfold.

python benchmarks/c_shapes.py
"""

import json
import sys
import tempfile
from pathlib import Path

from stopwatch import time_process


def switch(size: int) -> list[str]:
    """A value moves on by one variable in each round of a loop. Plain SSA has a phi of `size` operands for each."""
    return [
        "int main(void) {",
        *(f"  char *v{at} = 0;" for at in range(size + 1)),
        '  for (v0 = getenv("A"); rand();) switch (rand()) {',
        *(f"    case {at}: v{at + 1} = v{at}; break;" for at in range(size)),
        f"  }} return system(v{size}); }}",
    ]


def handlers(size: int) -> list[str]:
    """Each of `size` calls may reach each of `size` functions."""
    return [
        *(f"char *handler{at}(char *text) {{ return text; }}" for at in range(size)),
        f"char *(*table[])(char *) = {{{', '.join(f'handler{at}' for at in range(size))}}};",
        *(f"void caller{at}(char *text) {{ system(table[rand()](text)); }}" for at in range(size)),
        'int main(void) { char *text = getenv("A");',
        *(f"  caller{at}(text);" for at in range(size)),
        "}",
    ]


def extract_seconds(lines: list[str]) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.c").write_text("\n".join(["#include <stdlib.h>", *lines, ""]))
        time_process([sys.executable, "-m", "dyetrace.pipeline", "scan", "main.c"], folder)
        stages = json.loads((folder / "dyetrace-out/scan/run.json").read_text())["stages"]
    return next(each["seconds"] for each in stages if each["name"] == "extract")


if __name__ == "__main__":
    extract_seconds(switch(1))  # loads the libraries
    for shape, size in ((switch, 200), (handlers, 100)):
        small, large = extract_seconds(shape(size)), extract_seconds(shape(10 * size))
        print(f"{shape.__name__:<10}{size:,}: {small:.1f} s, {10 * size:,}: {large:.1f} s, {large / small:.1f}-fold")
