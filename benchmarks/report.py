"""Time how long Chromium takes to open a report.html of many findings, and to filter and sort them.

    python benchmarks/report.py WORK [--findings 25000] [--runs 5]

Each finding has its own sink and line of source, two sources, and paths of 22 steps. Needs playwright and chromium.
"""

import argparse
import shutil
import statistics
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import sync_playwright

from dyetrace.pipeline import run

CHAINS, CHAIN_LENGTH = 100, 20

# Milliseconds until the next frame is drawn: from the start of loading, or from a change of a control.
TIMED = """async ([id, value]) => {
  const start = id ? performance.now() : 0;
  if (id) Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("input"));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""
CPU_TIME = "open, as CPU time of the page's thread"
ACTIONS = {"open": ("", ""), "sort": ("sort", "location"), "filter": ("filter", "step7")}


def write_report(work: Path, count: int) -> Path:
    chains = [[f"c{chain}step{step}" for step in range(CHAIN_LENGTH)] for chain in range(CHAINS)]
    sources, sinks = [f"input{n}" for n in range(2 * CHAINS)], [f"sink{n}" for n in range(count)]
    edges = [edge for chain in chains for edge in pairwise(chain)]
    edges += [(source, chains[n % CHAINS][0]) for n, source in enumerate(sources)]
    edges += [(chains[n % CHAINS][-1], sink) for n, sink in enumerate(sinks)]
    nodes = [*sources, *(node for chain in chains for node in chain), *sinks]
    (work / "main.c").write_text("".join(f"    status = handle_{node}(request, buffer);\n" for node in nodes))
    locations = {"node": nodes, "file": ["main.c"] * len(nodes), "line": list(range(1, len(nodes) + 1))}
    query = {"sources": sources, "sinks": sinks, "outputs": ["html"], "group": "sink", "max_witnesses": 2 * count}
    job = {"graph": {"edges": edges, "locations": locations, "source_root": work}, "query": query}
    return run(job, out=work / "out", store=work / "store", engine="cpu").folder / "query" / "report.html"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--findings", type=int, default=25_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    report = write_report(arguments.work, arguments.findings)
    seconds: dict[str, list[float]] = {name: [] for name in [*ACTIONS, CPU_TIME]}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(arguments.runs):
            page = browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto(report.as_uri())
            for name, action in ACTIONS.items():
                seconds[name].append(page.evaluate(TIMED, action) / 1000)
                assert page.text_content("#count") == f"{arguments.findings:,} findings"
                if name == "open":
                    metrics = {
                        each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]
                    }
                    seconds[CPU_TIME].append(metrics["ThreadTime"])
            page.close()
    print(f"{arguments.findings:,} findings, {report.stat().st_size / 1e6:.1f} MB; medians of {arguments.runs}")
    for name, times in seconds.items():
        print(f"  {statistics.median(times):5.2f} s  {name}")


if __name__ == "__main__":
    main()
