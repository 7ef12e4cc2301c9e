// One breadth-first search a source, on every core. Visited marks are stamps, so nothing is cleared between searches.
#include <omp.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t u32;

// Each source has two `starts`. Each thread has `rows` words of `all_seen` and of `all_queues`.
void search_all(size_t threads, size_t rows, size_t sources, size_t stamp, const u32 *ptr, const u32 *heads,
                const u32 *weights, const u32 *starts, u32 *all_seen, u32 *all_queues, u32 *counts) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, sources / (64 * threads) + 1)
    for (size_t source = 0; source < sources; source++) {
        u32 *seen = all_seen + rows * omp_get_thread_num(), *queue = all_queues + rows * omp_get_thread_num();
        u32 mark = stamp + 1 + source, total = 0;
        size_t back = 0;
        for (size_t at = 2 * source; at < 2 * source + 2; at++)
            if (seen[starts[at]] != mark) seen[starts[at]] = mark, queue[back++] = starts[at];
        for (size_t front = 0; front < back; front++) {
            u32 row = queue[front];
            total += weights[row];
            for (u32 edge = ptr[row], end = ptr[row + 1]; edge < end; edge++)
                if (seen[heads[edge]] != mark) seen[heads[edge]] = mark, queue[back++] = heads[edge];
        }
        counts[source] = total;
    }
}
