"""`dyetrace devices`."""

from dyetrace.pipeline.cli import options
from dyetrace.pipeline.cli.console import print_json, print_table

SHOWN_LIMITS = {
    "binding bytes": "max-storage-buffer-binding-size",
    "buffer bytes": "max-buffer-size",
    "workgroup threads": "max-compute-invocations-per-workgroup",
    "workgroup bytes": "max-compute-workgroup-storage-size",
}


def devices(as_json: options.AsJson = False) -> None:
    """List the adapters that wgpu finds, their limits, and which one `--engine auto` takes."""
    from dyetrace.kernels.gpu.runtime import INSTALL_HINT, hardware_adapters, list_adapters

    adapters = list_adapters()
    hardware = next((adapter.name for adapter in hardware_adapters()), None)
    gpu = hardware or next((adapter.name for adapter in adapters), None)
    if as_json:
        listed = [{key: getattr(it, key) for key in ("name", "type", "backend", "limits")} for it in adapters]
        print_json({"adapters": listed, "auto": hardware or "cpu", "gpu": gpu})
        return
    if adapters:
        rows = ([it.name, it.type, it.backend, *(it.limits[key] for key in SHOWN_LIMITS.values())] for it in adapters)
        print_table(rows, ["adapter", "type", "back end", *SHOWN_LIMITS])
        print(f"\n--engine gpu takes {gpu}.")
    else:
        print(f"wgpu finds no adapter. For --engine gpu, {INSTALL_HINT}.")
    if hardware:
        print(f"--engine auto takes {hardware}, or the CPU engine for a job that it would finish sooner.")
    else:
        print("--engine auto takes the CPU engine, as there is no hardware GPU.")
