// Gathers chosen rows of every slice for the host, with few repeats. A thread takes one row of one slice.
//
// `elect` finds, for each hash value, the first row that has it. `gather` copies a row out unless it is zero or equal
// to that first one. So a collision costs a copy, and never a wrong bit.

// include grid

struct Params {
    slices: u32,
    rows: u32,
    chosen: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> bits: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> elected: array<atomic<u32>>; // by slice and hash: the first, inverted
@group(0) @binding(4) var<storage, read_write> copied: atomic<u32>;
@group(0) @binding(5) var<storage, read_write> places: array<u32>; // 0, a copy counted from 1, or SEED | the first
@group(0) @binding(6) var<storage, read_write> copies: array<vec4<u32>>;

fn start_of(slice: u32, index: u32) -> u32 {
    return (slice * params.rows + chosen[index]) * VECTORS;
}

fn bucket_of(slice: u32, start: u32) -> u32 {
    var hash = vec4(0u);
    for (var vector = 0u; vector < VECTORS; vector++) {
        hash = (hash ^ bits[start + vector]) * 0x9E3779B1u;
        hash ^= hash >> vec4(15u);
    }
    let mixed = dot(hash, vec4(0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu, 0x165667B1u));
    return slice * params.chosen + (mixed ^ (mixed >> 16u)) % params.chosen;
}

@compute @workgroup_size(256)
fn elect(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item < params.slices * params.chosen {
        let slice = item / params.chosen;
        let index = item % params.chosen;
        atomicMax(&elected[bucket_of(slice, start_of(slice, index))], ~index);
    }
}

@compute @workgroup_size(256)
fn gather(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item >= params.slices * params.chosen {
        return;
    }
    let slice = item / params.chosen;
    let index = item % params.chosen;
    let start = start_of(slice, index);
    let first = ~atomicLoad(&elected[bucket_of(slice, start)]);
    let first_start = start_of(slice, first);
    var present = vec4(0u);
    var different = vec4(0u);
    for (var vector = 0u; vector < VECTORS; vector++) {
        present |= bits[start + vector];
        different |= bits[start + vector] ^ bits[first_start + vector];
    }
    if all(present == vec4(0u)) {
        places[item] = 0u;
    } else if first != index && all(different == vec4(0u)) {
        places[item] = SEED | first;
    } else {
        let place = atomicAdd(&copied, 1u) + 1u;
        places[item] = place;
        for (var vector = 0u; vector < VECTORS; vector++) {
            copies[place * VECTORS + vector] = bits[start + vector];
        }
    }
}
