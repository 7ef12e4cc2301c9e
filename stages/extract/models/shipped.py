"""The rule files that come with the product. Quick to import."""

import re
import tomllib
from fnmatch import translate
from functools import cache
from pathlib import Path

SHIPPED = tuple(sorted(Path(__file__).with_name("assets").glob("*.toml")))
STANDARD_CXX = tuple(path for path in SHIPPED if path.name.startswith("cxx_"))


def as_glob(name: str) -> str:
    """The star in `operator*` is part of a name."""
    return re.sub(r"\b(operator(?:->)?)\*", r"\1[*]", name)


def has_standard_model(name: str) -> bool:
    """Of a function in the C++ standard library. If so, its body is never read."""
    return bool(_standard_names().match(name))


@cache
def _standard_names() -> re.Pattern[str]:
    entries = [entry for path in STANDARD_CXX for entry in tomllib.loads(path.read_text())["function"]]
    lists = [entry["names"] if isinstance(entry["names"], list) else [entry["names"]] for entry in entries]
    return re.compile("|".join(translate(as_glob(name)) for names in lists for name in names))
