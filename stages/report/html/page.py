"""report.html: a fixed page, and its data as one line of JSON. The page's script makes only text of that data."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

from .sarif_file import Json, compact

_DATA_OPENS = '<script type="application/json" id="data">\n'
_SCRIPTS = ("model.js", "path.js", "page.js")


def write_page(path: Path, title: str, queries: list[Json]) -> None:
    assets = files(__package__) / "assets"
    script = "\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    page = Template((assets / "report.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        style=(assets / "report.css").read_text(encoding="utf-8"),
        data=_DATA_OPENS + compact(queries).replace("<", r"\u003c") + "\n</script>",
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def read_queries(path: Path) -> list[Json]:
    return json.loads(path.read_text(encoding="utf-8").partition(_DATA_OPENS)[2].partition("\n")[0])
