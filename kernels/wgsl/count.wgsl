// Counts the sinks that each lane reaches, or reduces other weights of the gates by an operator that needs no order.
//
// `weigh` combines, for each row of a slice, the weights of the gates that have it. `count` then combines, for each lane,
// those of the rows that have its bit. Neighbouring lanes read the same words, so every load there is a broadcast.
// From the host: CODE, which is ADD_U32, MAX_U32 or ADD_U64; WORDS; and RUN_GATES and RUN_ROWS, which one thread takes.

// include grid
// include operators

struct Params {
    slices: u32,
    gates: u32,
    rows: u32,
    first_slice: u32,
    runs: u32,
    used: array<u32>, // by slice: how many rows it has
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>>; // by row, and then by lane
@group(0) @binding(2) var<storage, read> slots: array<u32>;
@group(0) @binding(3) var<storage, read> gate_weights: array<u32>;
@group(0) @binding(4) var<storage, read> row_weights: array<u32>;
@group(0) @binding(5) var<storage, read> bits: array<u32>;

const THREADS = 128u;
const LANES: u32 = 32u * WORDS;
const IS_WIDE = CODE == ADD_U64;

fn gate_weight(at: u32) -> Value {
    if IS_WIDE { return Value(gate_weights[2u * at], gate_weights[2u * at + 1u]); }
    return Value(gate_weights[at], 0u);
}

fn row_weight(at: u32) -> Value {
    if IS_WIDE { return Value(row_weights[2u * at], row_weights[2u * at + 1u]); }
    return Value(row_weights[at], 0u);
}

// WGSL has no atomics of 64 bits. Whoever makes the low half wrap round carries one to the high half.
fn add_to_total(at: u32, weight: Value) {
    if all(weight == Value(0u)) {
        return;
    } else if IS_WIDE {
        let before = atomicAdd(&totals[2u * at], weight.x);
        atomicAdd(&totals[2u * at + 1u], weight.y + u32(before + weight.x < before));
    } else if CODE == MAX_U32 {
        atomicMax(&totals[at], weight.x);
    } else {
        atomicAdd(&totals[at], weight.x);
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
    var sum = Value(0u);
    for (var gate = first + thread; gate < min(first + THREADS * RUN_GATES, params.gates); gate += THREADS) {
        let slot = slots[slice * params.gates + gate];
        let weight = gate_weight(gate);
        if slot != 0u && any(weight != Value(0u)) {
            if slot != held {
                add_to_total(slice * params.rows + held, sum);
                held = slot;
                sum = Value(0u);
            }
            sum = combine(CODE, sum, weight);
        }
    }
    add_to_total(slice * params.rows + held, sum);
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
    var sum = select(Value(0u), row_weight(origin + 1u + lane), run == 0u); // the row that has this lane alone
    let first = 1u + LANES + run * RUN_ROWS;
    for (var row = origin + first; row < origin + min(first + RUN_ROWS, params.used[slice]); row++) {
        sum = combine(CODE, sum, ((bits[row * WORDS + lane / 32u] >> (lane % 32u)) & 1u) * row_weight(row));
    }
    add_to_total((params.first_slice + slice) * LANES + lane, sum);
}
