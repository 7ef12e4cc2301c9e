"""Draws the figures of `compare.py --json`: python benchmarks/plot.py FIGURES.json PLOT.png"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

STYLES = {
    "GPU frontier, a source at a time": ("v", "#bbbbbb"),
    "GraphBLAS multi-source BFS": ("s", "#888888"),
    "one BFS a source": ("D", "#222222"),
    "cpu: solve, planning included": ("o", "#0072b2"),
    "gpu: solve, planning included": ("o", "#d55e00"),
    "gpu: step, reduction, read-back": ("x", "#d55e00"),
}


def plot(figures, path):
    workloads = figures["workloads"]
    figure, axes = plt.subplots(figsize=(9, 1.8 + 0.33 * len(workloads)), layout="constrained")
    for method, (marker, colour) in STYLES.items():
        timed = {place: rows[method]["seconds"] for place, rows in enumerate(workloads.values()) if method in rows}
        axes.scatter(list(timed.values()), list(timed), marker=marker, color=colour, label=method, zorder=2)
    axes.set_yticks(range(len(workloads)), list(workloads))
    axes.invert_yaxis()
    axes.set(xscale="log", xlabel="seconds, once scheduled", title=" and ".join(figures["hardware"]))
    axes.grid(color="#eeeeee")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    plot(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2])
