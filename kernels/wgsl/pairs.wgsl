// Lists the sinks that a range of lanes reach, lane after lane.
//
// A thread takes one lane and one run of RUN_SINKS sinks. `measure` counts what it will write; the host scans those
// counts into `places`; `fill` writes there. Neighbouring threads have neighbouring lanes, and so share their loads.

// include grid

struct Params {
    gates: u32,
    rows: u32,
    first_lane: u32,
    lanes: u32,
    runs: u32,
    sinks: u32,
}

@group(0) @binding(0) var<storage, read> params: Params;
@group(0) @binding(1) var<storage, read> bits: array<u32>;
@group(0) @binding(2) var<storage, read> sinks: array<vec2<u32>>; // its position among all sinks, and its gate
@group(0) @binding(3) var<storage, read> slots: array<u32>;
@group(0) @binding(4) var<storage, read_write> places: array<u32>; // [lane][run]
@group(0) @binding(5) var<storage, read_write> reached: array<u32>;

struct Task {
    place: u32,
    first_slot: u32,
    column: u32,
    mask: u32,
    start: u32,
    end: u32,
}

fn task_of(item: u32) -> Task {
    let lane = params.first_lane + item % params.lanes;
    let run = item / params.lanes;
    let slice = lane / 32u / WORDS;
    let column = slice * params.rows * WORDS + lane / 32u % WORDS;
    let end = min((run + 1u) * RUN_SINKS, params.sinks);
    let place = item % params.lanes * params.runs + run;
    return Task(place, slice * params.gates, column, 1u << (lane % 32u), run * RUN_SINKS, end);
}

fn reaches(task: Task, sink: u32) -> bool {
    return (bits[task.column + slots[task.first_slot + sinks[sink].y] * WORDS] & task.mask) != 0u;
}

@compute @workgroup_size(256)
fn measure(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item >= params.lanes * params.runs {
        return;
    }
    let task = task_of(item);
    var size = 0u;
    for (var sink = task.start; sink < task.end; sink++) {
        size += u32(reaches(task, sink));
    }
    places[task.place] = size;
}

@compute @workgroup_size(256)
fn fill(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = linear_group(group, grid) * 256u + thread;
    if item >= params.lanes * params.runs {
        return;
    }
    let task = task_of(item);
    var place = places[task.place];
    for (var sink = task.start; sink < task.end; sink++) {
        if reaches(task, sink) {
            reached[place] = sinks[sink].x;
            place++;
        }
    }
}
