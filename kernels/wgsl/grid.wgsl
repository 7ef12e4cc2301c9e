// Undoes shaders.fold_dispatch. The last row of the rectangle may run past the work.
fn linear_group(group: vec3<u32>, grid: vec3<u32>) -> u32 {
    return group.y * grid.x + group.x;
}
