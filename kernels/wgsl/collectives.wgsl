// Block reduce and scan. collectives.py is their twin, and defines the trees.
//
// The including kernel declares BLOCK, its workgroup size: a multiple of 32, up to 1,024. Every invocation must make
// the same calls, with its local index as `lane`. Values are exchanged through workgroup memory and never through
// subgroups, whose size is the hardware's choice. A call makes ten turns of loops.

// include operators

const GROUPS = BLOCK / GROUP;

var<workgroup> exchange: array<Value, BLOCK>;

// The value that lane `other` passed.
fn shuffle(value: Value, lane: u32, other: u32) -> Value {
    exchange[lane] = value;
    workgroupBarrier();
    let result = exchange[other];
    workgroupBarrier();
    return result;
}

// Lane l of every group gets the last value of group l, or the identity where there is no such group.
fn group_totals(code: u32, value: Value, lane: u32) -> Value {
    let group = lane % GROUP;
    let total = shuffle(value, lane, min(group, GROUPS - 1u) * GROUP + GROUP - 1u);
    return select(identity(code), total, group < GROUPS);
}

fn group_reduce(code: u32, value: Value, lane: u32) -> Value {
    var result = value;
    for (var mask = GROUP / 2u; mask > 0u; mask /= 2u) {
        result = combine(code, result, shuffle(result, lane, lane ^ mask));
    }
    return result;
}

fn group_scan(code: u32, value: Value, lane: u32) -> Value {
    var result = value;
    for (var distance = 1u; distance < GROUP; distance *= 2u) {
        let earlier = shuffle(result, lane, max(lane, distance) - distance);
        result = select(result, combine(code, earlier, result), lane % GROUP >= distance);
    }
    return result;
}

// Every lane gets the result.
fn block_reduce(code: u32, value: Value, lane: u32) -> Value {
    return group_reduce(code, group_totals(code, group_reduce(code, value, lane), lane), lane);
}

fn block_inclusive_scan(code: u32, value: Value, lane: u32) -> Value {
    let scanned = group_scan(code, value, lane);
    let totals = group_scan(code, group_totals(code, scanned, lane), lane);
    let before = shuffle(totals, lane, max(lane / GROUP, 1u) - 1u);
    return combine(code, select(identity(code), before, lane >= GROUP), scanned);
}

fn block_exclusive_scan(code: u32, value: Value, lane: u32) -> Value {
    let before = shuffle(block_inclusive_scan(code, value, lane), lane, max(lane, 1u) - 1u);
    return select(identity(code), before, lane > 0u);
}
