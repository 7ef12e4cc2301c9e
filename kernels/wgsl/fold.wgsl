// The fold of fold.py: for each source, the values of the sinks that it reaches, combined along the fixed tree.
//
// In `blocks`, a workgroup reduces 1,024 sinks for the sources of one slice. There the 32 sinks of a group seldom have
// more than a few distinct rows. So the group's result is worked out once for each set of those rows, and a source only
// looks up the set that has its bit (the method of the Four Russians). In a group with more rows, each source walks the
// tree by itself. `merge` then reduces 32 partial results to one. Partials are [places][lanes].
// An invocation makes at most 32 * 33 turns of loops, whatever the input, so no driver's loop limit is near.
// From the host: CODE, the operator, and VALUE_WORDS.

// include grid
// include operators

struct Params {
    first_lane: u32,
    lanes: u32,
    gates: u32,  // of a slice, which bits.py describes
    rows: u32,
    words: u32,
    count: u32,  // of sinks; for `merge`, of places
    first_merged: u32,  // the place of its first result
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read_write> results: array<Value>;
@group(0) @binding(2) var<storage, read> bits: array<u32>;
@group(0) @binding(3) var<storage, read> sink_gates: array<u32>;
@group(0) @binding(4) var<storage, read> values: array<u32>;
@group(0) @binding(5) var<storage, read> slots: array<u32>;
@group(0) @binding(6) var<storage, read> partials: array<Value>;

const THREADS = 256u;  // each takes four lanes, which are in one word
const BLOCK = GROUP * GROUP;
const FEW = 4u;  // rows; on real graphs over nine groups in ten have no more
const SETS = 1u << FEW;
const PADDED = GROUP + 1u;  // so that threads which each take a group read other banks

var<workgroup> row_of: array<u32, GROUP * PADDED>;  // by group and sink
var<workgroup> value_of: array<u32, GROUP * PADDED * VALUE_WORDS>;
var<workgroup> row_count: array<u32, GROUP>;  // by group; more than FEW stands for any more
var<workgroup> few_rows: array<vec4<u32>, GROUP>;
var<workgroup> few_patterns: array<vec4<u32>, GROUP>;  // the sinks that have each of those rows
var<workgroup> of_set: array<Value, GROUP * SETS>;

struct Four { a: Value, b: Value, c: Value, d: Value }

// Most of a float sum's `combine` is not needed here: `keep_value` has flushed the leaves, and `merge` settles NaN.
fn join(a: Value, b: Value) -> Value {
    if CODE == ADD_F32 { return Value(flush(bitcast<u32>(bitcast<f32>(a.x) + bitcast<f32>(b.x))), 0u); }
    return combine(CODE, a, b);
}

fn join_four(left: Four, right: Four) -> Four {
    return Four(join(left.a, right.a), join(left.b, right.b), join(left.c, right.c), join(left.d, right.d));
}

fn keep_value(at: u32, sink: u32) {
    let low = values[VALUE_WORDS * sink];
    value_of[at] = select(low, flush(low), CODE == ADD_F32);
    if VALUE_WORDS == 2u { value_of[at + GROUP * PADDED] = values[2u * sink + 1u]; }
}

fn value(at: u32) -> Value {
    if VALUE_WORDS == 2u { return Value(value_of[at], value_of[at + GROUP * PADDED]); }
    return Value(value_of[at], 0u);
}

// Lane 0 of the butterfly, written out: partners are 16, 8, 4, 2 and then 1 apart. Bit 0 of `r` is for sink `at`.
fn sink_1(at: u32, r: u32) -> Value { return select(identity(CODE), value(at), (r & 1u) != 0u); }
fn sinks_2(at: u32, r: u32) -> Value { return join(sink_1(at, r), sink_1(at + 16u, r >> 16u)); }
fn sinks_4(at: u32, r: u32) -> Value { return join(sinks_2(at, r), sinks_2(at + 8u, r >> 8u)); }
fn sinks_8(at: u32, r: u32) -> Value { return join(sinks_4(at, r), sinks_4(at + 4u, r >> 4u)); }
fn sinks_16(at: u32, r: u32) -> Value { return join(sinks_8(at, r), sinks_8(at + 2u, r >> 2u)); }
fn sinks_32(at: u32, r: u32) -> Value { return join(sinks_16(at, r), sinks_16(at + 1u, r >> 1u)); }

// The same tree over the partial results of one lane.
fn place_1(at: u32, place: u32) -> Value {
    if place >= params.count { return identity(CODE); }
    return partials[place * params.lanes + at];
}
fn places_2(at: u32, p: u32) -> Value { return combine(CODE, place_1(at, p), place_1(at, p + 16u)); }
fn places_4(at: u32, p: u32) -> Value { return combine(CODE, places_2(at, p), places_2(at, p + 8u)); }
fn places_8(at: u32, p: u32) -> Value { return combine(CODE, places_4(at, p), places_4(at, p + 4u)); }
fn places_16(at: u32, p: u32) -> Value { return combine(CODE, places_8(at, p), places_8(at, p + 2u)); }

fn find_rows(group: u32) {
    var rows = vec4(0u);
    var patterns = vec4(0u);
    var count = 0u;
    for (var sink = 0u; sink < GROUP; sink++) {
        let row = row_of[group * PADDED + sink];
        if row != 0u {
            if !any(rows == vec4(row)) {
                rows = select(rows, vec4(row), vec4(0u, 1u, 2u, 3u) == vec4(count));
                count++;
            }
            patterns |= select(vec4(0u), vec4(1u << sink), rows == vec4(row));
        }
    }
    row_count[group] = count;
    few_rows[group] = rows;
    few_patterns[group] = patterns;
}

// The bits of a thread's lanes in a row. The first is bit `shift` of word `origin` of row 0.
fn four_bits(row: u32, origin: u32, shift: u32) -> vec4<u32> {
    return (vec4(bits[origin + row * params.words] >> shift) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
}

fn of_group(group: u32, origin: u32, shift: u32) -> Four {
    let count = row_count[group];
    var taken = vec4(0u);
    if count <= FEW {
        let rows = few_rows[group];
        if count > 0u { taken = four_bits(rows.x, origin, shift); }
        if count > 1u { taken |= four_bits(rows.y, origin, shift) << vec4(1u); }
        if count > 2u { taken |= four_bits(rows.z, origin, shift) << vec4(2u); }
        if count > 3u { taken |= four_bits(rows.w, origin, shift) << vec4(3u); }
        taken += vec4(group * SETS);
        return Four(of_set[taken.x], of_set[taken.y], of_set[taken.z], of_set[taken.w]);
    }
    for (var sink = 0u; sink < GROUP; sink++) {
        taken |= four_bits(row_of[group * PADDED + sink], origin, shift) << vec4(sink);
    }
    let at = group * PADDED;
    return Four(sinks_32(at, taken.x), sinks_32(at, taken.y), sinks_32(at, taken.z), sinks_32(at, taken.w));
}

@compute @workgroup_size(THREADS)
fn blocks(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
          @builtin(local_invocation_index) thread: u32) {
    let slice_lanes = params.words * 32u;
    let block = linear_group(id, grid) / (params.lanes / slice_lanes);
    let lane = linear_group(id, grid) % (params.lanes / slice_lanes) * slice_lanes + 4u * thread;
    let slice = (params.first_lane + lane - 4u * thread) / slice_lanes;
    if block * BLOCK >= params.count { return; }
    for (var sink = thread; sink < BLOCK; sink += THREADS) {
        var row = 0u;
        let at = sink / GROUP * PADDED + sink % GROUP;
        if block * BLOCK + sink < params.count {
            row = slots[slice * params.gates + sink_gates[block * BLOCK + sink]];
            keep_value(at, block * BLOCK + sink);
        }
        row_of[at] = row;
    }
    workgroupBarrier();
    if thread < GROUP { find_rows(thread); }
    workgroupBarrier();
    for (var item = thread; item < GROUP * SETS; item += THREADS) {
        let group = item % GROUP;  // so that the threads with work to do are neighbours
        let chosen = item / GROUP;
        let patterns = select(vec4(0u), few_patterns[group], (vec4(chosen) & vec4(1u, 2u, 4u, 8u)) != vec4(0u));
        var result = identity(CODE);
        if chosen != 0u && row_count[group] <= FEW && chosen >> row_count[group] == 0u {
            result = sinks_32(group * PADDED, patterns.x | patterns.y | patterns.z | patterns.w);
        }
        of_set[group * SETS + chosen] = result;
    }
    workgroupBarrier();
    if 4u * thread >= slice_lanes { return; }

    // With their numbers' bits reversed, the groups are the leaves of a plain binary tree. These wait for a right half.
    var of_1: Four;
    var of_2: Four;
    var of_4: Four;
    var of_8: Four;
    var of_16: Four;
    var done: Four;
    let origin = slice * params.rows * params.words + thread / 8u;
    for (var leaf = 0u; leaf < GROUP; leaf++) {
        done = of_group(reverseBits(leaf) >> 27u, origin, 4u * (thread % 8u));
        if (leaf & 1u) == 0u { of_1 = done; continue; }
        done = join_four(of_1, done);
        if (leaf & 2u) == 0u { of_2 = done; continue; }
        done = join_four(of_2, done);
        if (leaf & 4u) == 0u { of_4 = done; continue; }
        done = join_four(of_4, done);
        if (leaf & 8u) == 0u { of_8 = done; continue; }
        done = join_four(of_8, done);
        if (leaf & 16u) == 0u { of_16 = done; continue; }
        done = join_four(of_16, done);
    }
    let at = block * params.lanes + lane;
    results[at] = done.a;
    results[at + 1u] = done.b;
    results[at + 2u] = done.c;
    results[at + 3u] = done.d;
}

@compute @workgroup_size(THREADS)
fn merge(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
         @builtin(local_invocation_index) thread: u32) {
    let item = linear_group(id, grid) * THREADS + thread;
    let first = item / params.lanes * GROUP;
    if first >= params.count { return; }
    let lane = item % params.lanes;
    let merged = combine(CODE, places_16(lane, first), places_16(lane, first + 1u));
    results[params.first_merged * params.lanes + item] = merged;
}
