"""A GPU that is lost, full or inexact in mid-run, and what run.json says of the engines."""

import shutil
from pathlib import Path

import pytest
import wgpu
from distributed import LocalCluster
from jobs import dyetrace, edit, run_job, snapshot

from dyetrace.kernels import auto as engine_auto
from dyetrace.kernels.common.errors import DeviceError, DeviceMemoryError
from dyetrace.kernels.cpu import engine as engine_cpu
from dyetrace.kernels.gpu import pairs as pairs_gpu
from dyetrace.kernels.gpu.runtime import device as device_module
from dyetrace.kernels.gpu.runtime.device import Device
from dyetrace.pipeline import prepare
from dyetrace.pipeline.solve.executors import remote
from dyetrace.stages.solver import solve

pytestmark = pytest.mark.usefixtures("project", "eager_auto")

QUERY = {"sources": "all", "outputs": ["counts", "pairs", "hits"]}
FLOAT_MEASURE = '"sources.csv"\nmeasure = [{{ name = "m", value = "index / 3 + 1", reduce = "{}" }}]'


@pytest.fixture
def eager_auto(device, monkeypatch):
    """`auto` takes the adapter, even a software one, for any batch. Pairs leave it a few at a time."""
    monkeypatch.setattr(engine_auto, "hardware_adapters", lambda: [device.adapter])
    monkeypatch.setattr(engine_auto, "CPU_INPUT_LANES_PER_SECOND", 1e-3)
    monkeypatch.setattr(pairs_gpu, "PAIRS_PER_PIECE", 4)


def lose(device):
    device._device.destroy()


def fill(device):
    raise DeviceMemoryError("no room")


def fail_to_map(device):
    raise RuntimeError("Could not map buffer (3 : Aborted).")


def fail_to_allocate(device):
    raise wgpu.GPUValidationError(
        "Validation Error\n\nCaused by:\n  In wgpuDeviceCreateBuffer\n    Not enough memory left."
    )


@pytest.fixture
def strike(monkeypatch):
    """Has a fault strike once, just before a method of the device is called for the nth time."""

    def arm(fault, method, nth):
        real, calls = getattr(Device, method), []

        def struck(device, *arguments, **keywords):
            calls.append(None)
            if len(calls) == nth:
                fault(device)
            return real(device, *arguments, **keywords)

        monkeypatch.setattr(Device, method, struck)

    return arm


def results():
    return {name: data for name, data in snapshot("dyetrace-out").items() if name.endswith(".csv")}


@pytest.fixture
def right_results():
    edit("job.toml", '"sources.csv"', '"all"\noutputs = ["counts", "pairs", "hits"]')
    run_job("--engine", "cpu", "--store", "other")
    return results()


@pytest.mark.parametrize(
    ("fault", "method", "nth"),
    [(lose, "zeros", 1), (lose, "kernel", 1), (lose, "run", 1), (lose, "read", 4), (fail_to_map, "read", 5)],
)
def test_auto_finishes_on_the_cpu(strike, right_results, fault, method, nth):
    strike(fault, method, nth)
    summary = run_job()
    assert results() == right_results
    assert summary["engine"] == "cpu"
    assert len(summary["warnings"]) == 1
    assert "the CPU engine does the rest" in summary["warnings"][0]
    assert run_job()["warnings"] == []


def test_auto_does_without_a_gpu_that_does_not_open(device, monkeypatch):
    def refuse(*arguments, **keywords):
        raise RuntimeError("Request device failed (3): Not enough memory left")

    monkeypatch.setattr(type(device.adapter.handle), "request_device_sync", refuse)
    assert "Request device failed" in run_job()["warnings"][0]
    ended = dyetrace("run", "job.toml", "--engine", "gpu", "--force", "solve")
    assert (ended.status, "Traceback" in ended.err) == (3, False)


@pytest.mark.parametrize(("stage", "method"), [("build", "read_into"), ("solve", "read"), ("solve", "zeros")])
def test_engine_gpu_exits_3(strike, stage, method):
    Path("tables").mkdir()
    Path("tables/intra.csv").write_text("proc,src_block,dst_block\n0,0,1\n")
    Path("job.toml").write_text(
        '[graph]\ntables = "tables"\nshape = { procs = 1, blocks = 2, facts = 2 }\n[[query]]\nsources = "all"\n'
    )
    if stage == "solve":
        run_job("--until", "build")
    strike(lose, method, 1)
    ended = dyetrace("run", "job.toml", "--engine", "gpu")
    assert (ended.status, "Traceback" in ended.err) == (3, False)
    assert "device is lost); use --engine cpu" in ended.err


def test_a_loss_on_a_worker(strike, right_results, monkeypatch):
    monkeypatch.setattr(remote, "_current", None)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        flags = "--scheduler", cluster.scheduler_address, "--force", "solve", "--batch-size", 4
        strike(lose, "read", 1)
        ended = dyetrace("run", "job.toml", "--engine", "gpu", *flags)
        assert (ended.status, "Traceback" in ended.err, "device is lost" in ended.err) == (3, False, True)
        assert run_job("--engine", "gpu", *flags)["engine"] == "gpu"
        strike(lose, "read", 1)
        summary = run_job(*flags)
    assert (summary["engine"], results()) == ("cpu", right_results)
    assert "device is lost" in summary["warnings"][0]


def test_a_prepared_graph_outlives_its_device(strike, caplog):
    expected = prepare("edges.txt", engine="cpu").solve(QUERY)
    strike(lose, "read", 4)
    assert prepare("edges.txt").solve(QUERY) == expected
    assert "the CPU engine does the rest" in caplog.text
    graph = prepare("edges.txt", engine="gpu")
    strike(lose, "read", 4)
    with pytest.raises(DeviceError, match="device is lost"):
        graph.solve(QUERY)
    assert graph.solve(QUERY) == expected


@pytest.mark.parametrize("fault", [fill, fail_to_allocate])
def test_a_batch_that_is_halved_after_it_gave_some_pairs(strike, fault):
    expected = prepare("edges.txt", engine="cpu").solve(QUERY)
    strike(fault, "read", 5)
    assert prepare("edges.txt", engine="gpu").solve(QUERY) == expected


@pytest.mark.parametrize(
    ("reduce", "right", "wrong"),
    [
        (
            "sum",
            "sinks_2(at, r), sinks_2(at + 8u, r >> 8u)",
            "join(sinks_2(at, r), sink_1(at + 8u, r >> 8u)), sink_1(at + 24u, r >> 24u)",
        ),
        ("sum", "select(bits, bits & F32_SIGN,", "select(bits, 0u,"),
        ("prod", "select(bits, F32_NAN,", "select(bits, 0u,"),
        ("logsumexp", "let bits = bitcast<u32>(value);", "let bits = bitcast<u32>(value) & ~1u;"),
    ],
    ids=["order", "subnormals", "NaN", "rounding"],
)
def test_a_device_with_other_float_bits_computes_no_measure(monkeypatch, reduce, right, wrong):
    edit("job.toml", '"sources.csv"', FLOAT_MEASURE.format(reduce))
    real = device_module.shader_source
    monkeypatch.setattr(device_module, "shader_source", lambda *arguments: real(*arguments).replace(right, wrong))
    ended = dyetrace("run", "job.toml", "--engine", "gpu")
    assert (ended.status, "other float bits" in ended.err) == (3, True)
    summary = run_job()
    assert (summary["engine"], "other float bits" in summary["warnings"][0]) == ("cpu", True)


def test_each_batch_is_credited_to_the_engine_that_solved_it(monkeypatch):
    """The second batch, of one source, is not worth the GPU."""
    monkeypatch.setattr(engine_auto, "CPU_INPUT_LANES_PER_SECOND", 1 / engine_cpu.usable_cores())
    monkeypatch.setattr(engine_auto, "GPU_SECONDS_PER_INPUT", 1.5)
    monkeypatch.setattr(engine_auto, "GPU_START_SECONDS", 0)
    Path("sources.csv").write_text("node\nx1\nx2\nin\n")
    assert run_job("--batch-size", 2)["engine"] == "cpu + gpu"


def test_a_build_and_shares_after_a_batch_on_the_gpu_are_credited_to_the_cpu(monkeypatch):
    monkeypatch.setattr(engine_cpu, "usable_cores", lambda: 2)
    monkeypatch.setattr(solve, "FEWEST_ROWS_TO_SHARE", 0)
    Path("long.txt").write_text("".join(f"{node} {node + 1}\n" for node in range(200)))
    for name, run in (("shared", ""), ("built", 'run.until = "build"\n')):
        Path(f"{name}.toml").write_text(f'{run}graph.edges = "long.txt"\n[[query]]\nsources = "all"\n')
        jobs = dyetrace("run", "job.toml", f"{name}.toml", "--json", "--store", name).json["jobs"]
        assert [job["engine"] for job in jobs] == ["gpu", "cpu"]


def test_kept_batches_and_those_solved_again_are_credited_too():
    run_job("--engine", "cpu")
    Path("sources.csv").write_text("node\nx1\nx2\nin\n")
    assert run_job("--engine", "gpu")["engine"] == "cpu + gpu"
    shutil.rmtree(next(Path(".dyetrace").rglob("batch")))
    assert run_job("--engine", "cpu", "--force", "report")["engine"] == "cpu"
