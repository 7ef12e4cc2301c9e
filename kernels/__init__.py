"""The WGSL kernels, the wgpu device, and the CPU twin of each kernel, behind one engine interface."""
