// Counts the sinks that each lane reaches.
//
// A row stands for as many sinks as its weight, so the host lists it once for each set bit of that weight, and cuts
// the list into chunks of equal bit. A thread takes one word of every row of a chunk, and keeps its 32 counters as
// the bytes of eight words. `counts` is a fault flag, then [slice][bit][word], so that the atomics coalesce.

// include grid

struct Params {
    slices: u32,
    rows: u32,
    first_slice: u32,
    chunks: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> chunks: array<u32>; // each: its weight's bit, then CHUNK_ROWS rows
@group(0) @binding(2) var<storage, read> bits: array<u32>;
@group(0) @binding(3) var<storage, read> step_fault: u32;
@group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>>;

const_assert CHUNK_ROWS < 256u;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item == 0u {
        atomicOr(&counts[0], step_fault);
    }
    let word = item % WORDS;
    let slice = item / WORDS % params.slices;
    let chunk = item / WORDS / params.slices;
    if chunk >= params.chunks {
        return;
    }
    let listed = chunk * (CHUNK_ROWS + 1u);
    let column = slice * params.rows * WORDS + word;
    var low = vec4(0u);
    var high = vec4(0u);
    for (var index = 1u; index <= CHUNK_ROWS; index += 4u) {
        let at = listed + index;
        let rows = vec4(chunks[at], chunks[at + 1u], chunks[at + 2u], chunks[at + 3u]) * WORDS + column;
        let a = bits[rows.x];
        let b = bits[rows.y];
        let c = bits[rows.z];
        let d = bits[rows.w];
        low += spread(a) + spread(b) + spread(c) + spread(d);
        high += spread(a >> 4u) + spread(b >> 4u) + spread(c >> 4u) + spread(d >> 4u);
    }
    let shift = chunks[listed];
    let first = 1u + (params.first_slice + slice) * 32u * WORDS + word;
    for (var byte = 0u; byte < 4u; byte++) {
        let at = first + byte * 8u * WORDS;
        add_four(at, ((low >> vec4(byte * 8u)) & vec4(255u)) << vec4(shift));
        add_four(at + 4u * WORDS, ((high >> vec4(byte * 8u)) & vec4(255u)) << vec4(shift));
    }
}

// Component i holds bit i of each byte.
fn spread(word: u32) -> vec4<u32> {
    return (vec4(word) >> vec4(0u, 1u, 2u, 3u)) & vec4(0x01010101u);
}

fn add_four(at: u32, amounts: vec4<u32>) {
    if any(amounts != vec4(0u)) {
        atomicAdd(&counts[at], amounts.x);
        atomicAdd(&counts[at + WORDS], amounts.y);
        atomicAdd(&counts[at + 2u * WORDS], amounts.z);
        atomicAdd(&counts[at + 3u * WORDS], amounts.w);
    }
}
