"""Both folds against the plain tree of blocks of blocks, on random bit matrices."""

import numpy as np
import pytest
from operands import F32_EDGES, F32_OTHERS, floats, operands

from dyetrace.kernels.common import codes
from dyetrace.kernels.common.fold import IDENTITY, Fold
from dyetrace.kernels.cpu import fold as fold_cpu
from dyetrace.kernels.cpu.collectives import block_reduce
from dyetrace.kernels.gpu import fold as fold_gpu
from dyetrace.kernels.gpu.bits import DeviceBits
from dyetrace.kernels.gpu.runtime.device import Device

CODES = [codes.ADD_U64, codes.MUL_U64, codes.MAX_U32, codes.ADD_F32, codes.ADD_SCALED, codes.MUL_SCALED]


def random_bits(rng, lanes, rows=40):
    """Lanes run from empty to full, and some repeat their neighbour. In two words, all lanes that have bits agree."""
    bits = rng.random((rows, lanes)) < rng.choice([0, 0.03, 0.5, 1], lanes)
    bits[:, 1::8], bits[:, 32:64] = bits[:, ::8], False
    bits[:, 64:128] = np.outer(rng.random(rows) < 0.5, rng.random(64) < 0.7)
    bits[0], bits[-1, 96:128] = False, rng.random(32) < 0.5  # but for one row
    return bits


def random_sink_rows(rng, sinks, rows=40):
    """Whole groups, blocks and larger subtrees are unreached, and many groups have only a few distinct rows."""
    sink_rows = rng.integers(0, rows, sinks, np.uint32)
    sink_rows %= np.repeat(rng.choice([2, 3, 5, 6, rows, rows], sinks // 32 + 1), 32)[:sinks].astype(np.uint32)
    for run in (32, 1024, 32_768):
        kept = rng.random(sinks // run + 1) < 0.5
        kept[[0, -1]] = True
        sink_rows *= np.repeat(kept, run)[:sinks]
    return sink_rows


def by_blocks(bits, sink_rows, fold):
    def reduce(values):
        padding = -len(values) % 1024 if len(values) else 1024
        blocks = np.append(values, np.full(padding, identity)).reshape(-1, 1024)
        live = (blocks != identity).any(axis=1)
        results = np.full(len(blocks), identity)
        if live.any():
            results[live] = block_reduce(fold.code, blocks[live])
        return results[0] if len(results) == 1 else reduce(results)

    identity = np.uint64(IDENTITY[fold.code])
    return [[reduce(np.where(lane[sink_rows], column, identity)) for column in fold.values] for lane in bits.T]


def on_cpu(bits, sink_rows, fold):
    return fold_cpu.fold(np.packbits(bits, axis=1, bitorder="little").view(np.uint64), sink_rows, fold)


def on_device(device, bits, sink_rows, fold, words=4):
    packed = np.packbits(bits, axis=1, bitorder="little").view(np.uint32).reshape(len(bits), -1, words)
    held = DeviceBits.of_matrix(device, packed.transpose(1, 0, 2))
    return fold_gpu.Folder(device, sink_rows, fold).reduce(held)


@pytest.fixture
def run(engine_name, request):
    return on_cpu if engine_name == "cpu" else lambda *given: on_device(request.getfixturevalue("device"), *given)


@pytest.mark.parametrize("code", CODES)
def test_a_fold_is_the_fixed_tree(run, code):
    rng = np.random.default_rng(code)
    for sinks in (0, 1, 33, 1024, 5000):
        fold = Fold(code, operands(code, 2 * sinks).reshape(2, sinks))
        given = random_bits(rng, 128), random_sink_rows(rng, sinks), fold
        np.testing.assert_array_equal(run(*given), np.array(by_blocks(*given)), strict=True)


@pytest.mark.parametrize("sinks", [32_769, 1024**2 + 40_000])
def test_the_tree_is_the_same_above_the_blocks(run, sinks):
    rng = np.random.default_rng(sinks)
    bits, sink_rows = random_bits(rng, 128), random_sink_rows(rng, sinks)
    fold = Fold(codes.ADD_F32, operands(codes.ADD_F32, sinks)[None])
    np.testing.assert_array_equal(run(bits, sink_rows, fold)[:12], np.array(by_blocks(bits[:, :12], sink_rows, fold)))


@pytest.mark.parametrize(
    ("exponents", "odd"), [((0, 3), F32_EDGES[:6]), ((252, 255), F32_EDGES), ((1, 255), F32_OTHERS)]
)
def test_subnormals_overflow_and_nan_have_the_same_bits(run, exponents, odd):
    rng = np.random.default_rng(0)
    given = random_bits(rng, 256), random_sink_rows(rng, 70), Fold(codes.ADD_F32, floats(70, 0, exponents, odd)[None])
    np.testing.assert_array_equal(run(*given), np.array(by_blocks(*given)))


@pytest.mark.parametrize("words", [4, 32])
def test_small_bindings_and_slice_widths_change_nothing(device, words):
    small = Device(device.adapter, {"max-storage-buffer-binding-size": 9 * 8192})  # one slice of nine runs
    rng = np.random.default_rng(words)
    given = random_bits(rng, 2048), random_sink_rows(rng, 9000), Fold(codes.ADD_F32, floats(9000, 0)[None])
    np.testing.assert_array_equal(on_device(small, *given, words), on_cpu(*given))
