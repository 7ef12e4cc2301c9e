"""One source at a time on the GPU: a frontier bitset, stepped to a fixpoint."""

from pathlib import Path

import numpy as np

STEPS_PER_SUBMIT = 32  # even, so that each submit starts from the same buffer


class GpuFrontier:
    def __init__(self, schedule, device):
        self.schedule, self.device, self.words = schedule, device, -(-schedule.dag.rows // 32)
        weights = np.bincount(schedule.lower, minlength=schedule.dag.rows).astype(np.uint32)
        self.graph = [device.upload(array) for array in (schedule.dag.ptr, schedule.dag.heads, weights)]
        source = Path(__file__).with_suffix(".wgsl").read_text()
        self.seed, self.step = (device.kernel("grid", entry, prelude=source) for entry in ("seed", "advance"))

    def __call__(self, sources):
        return np.array([self._search(source) for source in sources], np.uint32)

    def _search(self, source):
        device, counted = self.device, self.device.zeros(8)
        seen, even, odd = (device.zeros(4 * self.words) for _ in range(3))
        starts = device.words(self.schedule.lower[source], self.schedule.upper[source])
        device.run([self.seed.over_items(1, [None, starts, self.graph[2], seen, None, even, counted])])
        steps = [
            self.step.over_items(32 * self.words, [*self.graph, seen, *frontiers, counted])
            for frontiers in ((even, odd), (odd, even))
        ]
        while True:
            device.run(steps * (STEPS_PER_SUBMIT // 2))
            reached, waiting = device.read(counted, np.uint32, 2)
            if not waiting:
                return reached
