// The exclusive prefix sum of u32, in place, by reduce-then-scan.
//
// `reduce` sums each tile, the host has those sums scanned in the same way, and `scan` starts each tile from its
// sum. No workgroup waits for another, as WebGPU does not promise that both would run.

// include grid
// include collectives

@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> tile_sums: array<u32>;

const BLOCK = 128u;
// From the host: RUN, the values in a row that one invocation takes. A tile is BLOCK runs.

// Where this invocation's run starts and ends. Past the last tile it is empty.
fn run_of(tile: u32, lane: u32) -> vec2<u32> {
    let start = (tile * BLOCK + lane) * RUN;
    return vec2(start, min(start + RUN, arrayLength(&values)));
}

fn sum_of(run: vec2<u32>) -> Value {
    var sum = 0u;
    for (var i = run.x; i < run.y; i++) { sum += values[i]; }
    return Value(sum, 0u);
}

@compute @workgroup_size(BLOCK)
fn reduce(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
          @builtin(local_invocation_index) lane: u32) {
    let tile = linear_group(id, grid);
    let sum = block_reduce(ADD_U32, sum_of(run_of(tile, lane)), lane).x;
    if lane == 0u && tile < arrayLength(&tile_sums) { tile_sums[tile] = sum; }
}

@compute @workgroup_size(BLOCK)
fn scan(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
        @builtin(local_invocation_index) lane: u32) {
    let tile = linear_group(id, grid);
    let run = run_of(tile, lane);
    var sum = block_exclusive_scan(ADD_U32, sum_of(run), lane).x;
    if tile >= arrayLength(&tile_sums) { return; }
    sum += tile_sums[tile];
    for (var i = run.x; i < run.y; i++) {
        let value = values[i];
        values[i] = sum;
        sum += value;
    }
}
