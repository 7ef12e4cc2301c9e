// The fold of fold.py: for each source, the values of the sinks that it reaches, combined along the fixed tree.
//
// An invocation is one source, and walks the tree of collectives.wgsl by itself, in registers. The 32 sources of a
// word read the same addresses, so every load is a broadcast and no barrier is needed. `blocks` reduces 1,024 sinks
// to a partial result, and `merge` reduces 32 partial results to one. Partials are [32 places][lanes].
// An invocation makes at most 32 * 33 turns of loops, whatever the input, so no driver's loop limit is near.
// From the host: CODE, the operator.

// include grid
// include operators

struct Params {
    first_lane: u32,
    lanes: u32,
    gates: u32,  // of a slice, which bits.py describes
    rows: u32,
    words: u32,
    count: u32,  // of places
    merged_place: u32,
    places: array<u32>,  // those that `blocks` writes, or that `merge` reads
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read_write> partials: array<Value>;
@group(0) @binding(2) var<storage, read> bits: array<u32>;
@group(0) @binding(3) var<storage, read> sink_gates: array<u32>;
@group(0) @binding(4) var<storage, read> values: array<Value>;
@group(0) @binding(5) var<storage, read_write> merged: array<Value>;
@group(0) @binding(6) var<storage, read> slots: array<u32>;

const THREADS = 128u;

alias Group = array<Value, GROUP>;

// Lane 0 of the butterfly, written out: partners are 16, 8, 4, 2 and then 1 apart.
fn two(v: ptr<function, Group>, i: u32) -> Value { return combine(CODE, (*v)[i], (*v)[i + 16u]); }
fn four(v: ptr<function, Group>, i: u32) -> Value { return combine(CODE, two(v, i), two(v, i + 8u)); }
fn eight(v: ptr<function, Group>, i: u32) -> Value { return combine(CODE, four(v, i), four(v, i + 4u)); }
fn sixteen(v: ptr<function, Group>, i: u32) -> Value { return combine(CODE, eight(v, i), eight(v, i + 2u)); }
fn tree(v: ptr<function, Group>) -> Value { return combine(CODE, sixteen(v, 0u), sixteen(v, 1u)); }

// The same tree over the sinks from `at` on, where bit 0 of `reached` is for sink `at`.
fn sink_1(at: u32, reached: u32) -> Value { return select(identity(CODE), values[at], (reached & 1u) != 0u); }
fn sinks_2(at: u32, r: u32) -> Value { return combine(CODE, sink_1(at, r), sink_1(at + 16u, r >> 16u)); }
fn sinks_4(at: u32, r: u32) -> Value { return combine(CODE, sinks_2(at, r), sinks_2(at + 8u, r >> 8u)); }
fn sinks_8(at: u32, r: u32) -> Value { return combine(CODE, sinks_4(at, r), sinks_4(at + 4u, r >> 4u)); }
fn sinks_16(at: u32, r: u32) -> Value { return combine(CODE, sinks_8(at, r), sinks_8(at + 2u, r >> 2u)); }
fn sinks_32(at: u32, r: u32) -> Value { return combine(CODE, sinks_16(at, r), sinks_16(at + 1u, r >> 1u)); }

// Which of the 32 sinks from `first` on the source reaches. Its bit is `bit` of word `origin` of row 0.
fn pattern(first: u32, slice: u32, origin: u32, bit: u32) -> u32 {
    var reached = 0u;
    for (var i = 0u; i < GROUP; i++) {
        let row = slots[slice * params.gates + sink_gates[first + i]];
        reached |= ((bits[origin + row * params.words] >> bit) & 1u) << i;
    }
    return reached;
}

@compute @workgroup_size(THREADS)
fn blocks(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
          @builtin(local_invocation_index) thread: u32) {
    let item = linear_group(id, grid) * THREADS + thread;
    let block = item / params.lanes;
    if block >= params.count { return; }
    let lane = item % params.lanes;
    let word = (params.first_lane + lane) / 32u;
    let origin = word / params.words * params.rows * params.words + word % params.words;
    var results: Group;
    for (var group = 0u; group < GROUP; group++) {
        let first = (block * GROUP + group) * GROUP;
        let reached = pattern(first, word / params.words, origin, lane % 32u);
        var result = identity(CODE);
        if reached != 0u { result = sinks_32(first, reached); }
        results[group] = result;
    }
    partials[params.places[block] * params.lanes + lane] = tree(&results);
}

@compute @workgroup_size(THREADS)
fn merge(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
         @builtin(local_invocation_index) thread: u32) {
    let lane = linear_group(id, grid) * THREADS + thread;
    if lane >= params.lanes { return; }
    var results: Group;
    for (var place = 0u; place < GROUP; place++) {
        results[place] = identity(CODE);
    }
    for (var i = 0u; i < params.count; i++) {
        results[params.places[i]] = partials[params.places[i] * params.lanes + lane];
    }
    merged[params.merged_place * params.lanes + lane] = tree(&results);
}
