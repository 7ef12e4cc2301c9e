// The CSR build, for one piece of consecutive nodes: count each row, prefix-scan (scan.wgsl), fill.
//
// blueprint.py describes the two sorted lists that a row is merged from. `fill` gives an invocation to each edge of
// the result, which finds its row and then its place on the merge path by binary search. So a row of a million edges
// is spread like any other, nothing is sorted, and no invocation makes more than four searches.
// From the host: MAX_STEPS, the most that a search may take. One that ends early sets `cut_short`.

// include grid

struct Piece {
    first_node: u32,
    nodes: u32,
    first_carried: u32,  // the pointers in `blocks` count from the whole program's first
    listed: u32,
}

// Its two lists start at `live` and `killed`. One more block ends the last.
struct Block { first_node: u32, live: u32, killed: u32 }

struct Edge { src: u32, dst: u32, kind: u32, site: u32, labels: u32 }

@group(0) @binding(0) var<storage, read> piece: Piece;
@group(0) @binding(1) var<storage, read_write> cut_short: atomic<u32>;
@group(0) @binding(2) var<storage, read> blocks: array<Block>;
@group(0) @binding(3) var<storage, read> kill_bitmap: array<u32>;  // from the word of the piece's first node
@group(0) @binding(4) var<storage, read> listed: array<Edge>;
@group(0) @binding(5) var<storage, read> carried: array<Edge>;
@group(0) @binding(6) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read> row_ptr: array<u32>;  // `counts`, once scanned
@group(0) @binding(8) var<storage, read_write> columns: array<atomic<u32>>;  // col_idx, site, labels; kind in bytes

const THREADS = 256u;

// A binary search for the first index of [low, high) that is not `before` what is sought.
struct Search { low: u32, high: u32, steps: u32 }

fn goes_on(search: Search) -> bool { return search.low < search.high && search.steps < MAX_STEPS; }

fn middle(search: Search) -> u32 { return (search.low + search.high) / 2u; }

fn narrowed(search: Search, before: bool) -> Search {
    let at = middle(search);
    return Search(select(search.low, at + 1u, before), select(at, search.high, before), search.steps + 1u);
}

fn found(search: Search) -> u32 {
    if search.low < search.high { atomicStore(&cut_short, 1u); }
    return search.low;
}

struct Run { start: u32, count: u32 }

struct Carried { edges: Run, fact: u32 }

fn carried_by(node: u32) -> Carried {
    var search = Search(1u, arrayLength(&blocks) - 1u, 0u);
    while goes_on(search) { search = narrowed(search, blocks[middle(search)].first_node <= node); }
    let next = found(search);
    let block = blocks[next - 1u];
    let is_killed = ((kill_bitmap[node / 32u - piece.first_node / 32u] >> (node % 32u)) & 1u) != 0u;
    let start = select(block.live, block.killed, is_killed);
    let end = select(block.killed, blocks[next].live, is_killed);
    return Carried(Run(start - piece.first_carried, end - start), node - block.first_node);
}

fn listed_for(node: u32, count: u32) -> Run {
    var search = Search(0u, select(piece.listed, 0u, count == 0u), 0u);
    while goes_on(search) { search = narrowed(search, listed[middle(search)].src < node); }
    return Run(found(search), count);
}

fn row_of(place: u32) -> u32 {
    var search = Search(1u, piece.nodes, 0u);
    while goes_on(search) { search = narrowed(search, row_ptr[middle(search)] <= place); }
    return found(search) - 1u;
}

fn carried_edge(list: Carried, index: u32) -> Edge {
    var edge = carried[list.edges.start + index];
    edge.dst += list.fact;
    return edge;
}

fn precedes(a: Edge, b: Edge) -> bool {
    if a.dst != b.dst { return a.dst < b.dst; }
    if a.kind != b.kind { return a.kind < b.kind; }
    if a.site != b.site { return a.site < b.site; }
    return a.labels < b.labels;
}

// The edge at `rank` in the merge of both lists. The search finds how many of those before it are carried.
fn merged_edge(a: Carried, b: Run, rank: u32) -> Edge {
    var search = Search(rank - min(rank, b.count), min(rank, a.edges.count), 0u);
    while goes_on(search) {
        let i = middle(search);
        search = narrowed(search, precedes(carried_edge(a, i), listed[b.start + rank - 1u - i]));
    }
    let i = found(search);
    if rank - i == b.count { return carried_edge(a, i); }
    let other = listed[b.start + rank - i];
    if i < a.edges.count && precedes(carried_edge(a, i), other) { return carried_edge(a, i); }
    return other;
}

// An invocation for each node, and for each listed edge.
@compute @workgroup_size(THREADS)
fn count(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
         @builtin(local_invocation_index) thread: u32) {
    let item = linear_group(id, grid) * THREADS + thread;
    if item < piece.nodes { atomicAdd(&counts[item], carried_by(piece.first_node + item).edges.count); }
    if item < piece.listed { atomicAdd(&counts[listed[item].src - piece.first_node], 1u); }
}

@compute @workgroup_size(THREADS)
fn fill(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {
    let place = linear_group(id, grid) * THREADS + thread;
    let edges = row_ptr[piece.nodes];
    if place >= edges { return; }
    let row = row_of(place);
    let a = carried_by(piece.first_node + row);
    let b = listed_for(piece.first_node + row, row_ptr[row + 1u] - row_ptr[row] - a.edges.count);
    let edge = merged_edge(a, b, place - row_ptr[row]);
    atomicStore(&columns[place], edge.dst);
    if edge.site != 0u { atomicStore(&columns[edges + place], edge.site); }
    if edge.labels != 0u { atomicStore(&columns[2u * edges + place], edge.labels); }
    if edge.kind != 0u { atomicOr(&columns[3u * edges + place / 4u], edge.kind << (place % 4u * 8u)); }
}
