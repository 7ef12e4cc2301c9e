"""WGSL text: includes, the constants that come from the host, and the fold of a linear dispatch."""

import re
from collections.abc import Mapping
from importlib.resources import files

from dyetrace.kernels.common import codes

INCLUDE = re.compile(r"^// include (\w+)$", re.MULTILINE)


def shader_source(name: str, constants: Mapping[str, int], prelude: str = "") -> str:
    """wgsl/NAME.wgsl with each `// include OTHER` resolved once, after the shared codes and these constants."""
    shared = {key: value for key, value in vars(codes).items() if key.isupper()}
    header = "".join(f"const {key}: u32 = {value}u;\n" for key, value in {**shared, **constants}.items())
    seen: set[str] = set()

    def load(part: str) -> str:
        if part in seen:
            return ""
        seen.add(part)
        text = (files("dyetrace.kernels") / "wgsl" / f"{part}.wgsl").read_text(encoding="utf-8")
        return INCLUDE.sub(lambda found: load(found[1]), text)

    return header + prelude + load(name)


def workgroup_size(source: str, entry: str) -> int:
    """The size that an entry point declares, as a number or as a constant."""
    (size,) = re.findall(rf"@workgroup_size\((\w+)\)\s*fn {entry}\(", source)
    if not size.isdigit():
        (size,) = re.findall(rf"const {size}(?:: u32)? = (\d+)u?;", source)
    return int(size)


def fold_dispatch(workgroups: int) -> tuple[int, int]:
    """A rectangle of at least this many workgroups. It may overshoot, so kernels check their index."""
    height = max(1, -(-workgroups // codes.MAX_GRID_SIDE))
    return max(1, -(-workgroups // height)), height
