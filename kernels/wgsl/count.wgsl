// Counts the sinks that each lane reaches.
//
// `weigh` adds up, for each row of a slice, the sinks of the gates that have it. `count` then adds, for each lane, the
// weights of the rows that have its bit. Neighbouring lanes read the same words, so every load there is a broadcast.
// From the host: WORDS, RUN_GATES and RUN_ROWS, the last two being what one thread takes.

// include grid

struct Params {
    slices: u32,
    gates: u32,
    rows: u32,
    first_slice: u32,
    runs: u32,
    used: array<u32>, // by slice: how many rows it has
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read_write> row_weights: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> slots: array<u32>;
@group(0) @binding(3) var<storage, read> gate_weights: array<u32>;
@group(0) @binding(4) var<storage, read> weighed: array<u32>; // row_weights again, for plain loads
@group(0) @binding(5) var<storage, read> bits: array<u32>;
@group(0) @binding(6) var<storage, read_write> counts: array<atomic<u32>>;

const THREADS = 128u;
const LANES: u32 = 32u * WORDS;

fn add_weight(slice: u32, slot: u32, weight: u32) {
    if slot != 0u && weight != 0u {
        atomicAdd(&row_weights[slice * params.rows + slot], weight);
    }
}

// A workgroup takes one run of THREADS * RUN_GATES gates. Most have the same slot, so a thread saves up its sum.
@compute @workgroup_size(THREADS)
fn weigh(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let slice = linear_group(group, grid) / params.runs;
    if slice >= params.slices {
        return;
    }
    let first = linear_group(group, grid) % params.runs * THREADS * RUN_GATES;
    var held = 0u;
    var sum = 0u;
    for (var gate = first + thread; gate < min(first + THREADS * RUN_GATES, params.gates); gate += THREADS) {
        let slot = slots[slice * params.gates + gate];
        let weight = gate_weights[gate];
        if slot != 0u && weight != 0u {
            if slot != held {
                add_weight(slice, held, sum);
                held = slot;
                sum = 0u;
            }
            sum += weight;
        }
    }
    add_weight(slice, held, sum);
}

@compute @workgroup_size(THREADS)
fn count(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * THREADS + thread;
    let lane = item % LANES;
    let run = item / LANES % params.runs;
    let slice = item / LANES / params.runs;
    if slice >= params.slices {
        return;
    }
    let origin = slice * params.rows;
    var sum = select(0u, weighed[origin + 1u + lane], run == 0u); // the row that has this lane alone
    let first = 1u + LANES + run * RUN_ROWS;
    for (var row = origin + first; row < origin + min(first + RUN_ROWS, params.used[slice]); row++) {
        sum += ((bits[row * WORDS + lane / 32u] >> (lane % 32u)) & 1u) * weighed[row];
    }
    atomicAdd(&counts[(params.first_slice + slice) * LANES + lane], sum);
}
