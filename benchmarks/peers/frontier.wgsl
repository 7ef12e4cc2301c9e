@group(0) @binding(0) var<storage, read> row_ptr: array<u32>;
@group(0) @binding(1) var<storage, read> heads: array<u32>;
@group(0) @binding(2) var<storage, read> weights: array<u32>;
@group(0) @binding(3) var<storage, read_write> seen: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> frontier: array<u32>;
@group(0) @binding(5) var<storage, read_write> coming: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> counted: array<atomic<u32>, 2>; // sinks reached, rows in a frontier

fn visit(row: u32) {
    let bit = 1u << (row % 32u);
    if (atomicOr(&seen[row / 32u], bit) & bit) == 0u {
        atomicOr(&coming[row / 32u], bit);
        atomicAdd(&counted[0], weights[row]);
        atomicAdd(&counted[1], 1u);
    }
}

// Here `heads` holds the two rows that the source starts at.
@compute @workgroup_size(1)
fn seed() {
    visit(heads[0]);
    visit(heads[1]);
}

// 32 invocations share each word of the frontier, and each row's edges: some rows have very many.
@compute @workgroup_size(256)
fn advance(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let word = linear_group(group, grid) * 8u + thread / 32u;
    let lane = thread % 32u;
    var rows = 0u;
    if word < arrayLength(&frontier) {
        rows = frontier[word];
    }
    storageBarrier();
    if lane == 0u && rows != 0u {
        atomicSub(&counted[1], countOneBits(rows));
        frontier[word] = 0u;
    }
    for (; rows != 0u; rows &= rows - 1u) {
        let row = word * 32u + firstTrailingBit(rows);
        for (var edge = row_ptr[row] + lane; edge < row_ptr[row + 1u]; edge += 32u) {
            visit(heads[edge]);
        }
    }
}
