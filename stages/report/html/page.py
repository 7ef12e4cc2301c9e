"""report.html: a fixed page with its data as one line of JSON. The page's script shows that data only as text."""

import base64
import hashlib
import html
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from dyetrace.stages.report import Findings, Report, compact

from .data import notices, page_data

_DATA_OPENS = '<script type="application/json" id="data">\n'
_SCRIPTS = (
    "dom.js",
    "model.js",
    "narrow.js",
    "hints.js",
    "marks.js",
    "review.js",
    "graph.js",
    "listing.js",
    "detail.js",
    "list.js",
    "page.js",
)


def write(path: Path, report: Report) -> list[str]:
    merge(path, report.options.query, [report.findings], report.options.warnings)
    return notices(report.findings)


def merge(path: Path, title: str, queries: Sequence[Findings], warnings: Sequence[str]) -> list[str]:
    assets = files(__package__) / "assets"
    script = "\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    page = Template((assets / "report.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        style=(assets / "report.css").read_text(encoding="utf-8"),
        data=_DATA_OPENS + compact(page_data(queries, warnings)).replace("<", r"\u003c") + "\n</script>",
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, encoding="utf-8", newline="\n")
    return []
