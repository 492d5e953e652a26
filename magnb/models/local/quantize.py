"""Round weights to four bits, in llama.cpp's Q4_K layout.

The gguf package reads this layout but writes only the older Q4_0, which is the same size, further
from the original weights, and slower at reading prompts.

A block holds 256 weights as 8 groups of 32. A weight is `step * level - offset`, with a four-bit
level of its own and its group's step and offset. Those two are six-bit multiples of two numbers
that the whole block shares.
"""

import numpy as np
from numpy.typing import NDArray

BLOCK = 256
_GROUP = 32
_BLOCKS_AT_ONCE = 512  # small enough to stay in the processor's cache
_REFINEMENTS = 3

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


def q4_k(matrix: Floats) -> Bytes:
    """Quantise a matrix whose row length is a multiple of `BLOCK`, giving a row of bytes a row."""
    blocks = matrix.reshape(-1, BLOCK)
    starts = range(0, len(blocks), _BLOCKS_AT_ONCE)
    packed = [_pack(blocks[start : start + _BLOCKS_AT_ONCE]) for start in starts]
    return np.concatenate(packed).reshape(len(matrix), -1)


def _pack(blocks: Floats) -> Bytes:
    groups = np.ascontiguousarray(blocks.reshape(-1, _GROUP).T)  # a column for each group
    step, offset = _fit(groups)
    step_unit, steps = _six_bits(step)
    offset_unit, offsets = _six_bits(offset)
    levels = _levels(groups, _widen(step_unit, steps), _widen(offset_unit, offsets))
    pairs = levels.astype(np.uint8).T.reshape(-1, 4, 2, _GROUP)
    fields = [
        step_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        steps[:, :4] | (steps[:, 4:] >> 4 << 6),
        offsets[:, :4] | (offsets[:, 4:] >> 4 << 6),
        (steps[:, 4:] & 15) | (offsets[:, 4:] << 4),
        (pairs[:, :, 0] | (pairs[:, :, 1] << 4)).reshape(len(blocks), -1),
    ]
    return np.concatenate(fields, axis=1, dtype=np.uint8)


def _fit(groups: Floats) -> tuple[Floats, Floats]:
    """Span each group's range, then alternate between rounding and a least-squares line."""
    offset = np.maximum(-groups.min(axis=0), 0)
    step = (groups.max(axis=0) + offset) / 15
    mean = groups.mean(axis=0)
    for _ in range(_REFINEMENTS):
        levels = _levels(groups, step, offset)
        mean_level = levels.mean(axis=0)
        levels -= mean_level
        spread = np.einsum("ij,ij->j", levels, levels)
        slope = np.einsum("ij,ij->j", levels, groups) * _inverse(spread)
        usable = (spread > 0) & (slope * mean_level >= mean)  # an offset cannot be negative
        step = np.where(usable, slope, step)
        offset = np.where(usable, slope * mean_level - mean, offset)
    return step, offset


def _levels(groups: Floats, step: Floats, offset: Floats) -> Floats:
    levels: Floats = groups + offset
    levels *= _inverse(step)
    return np.rint(levels, out=levels).clip(0, 15, out=levels)


def _six_bits(values: Floats) -> tuple[NDArray[np.float16], Bytes]:
    by_block = values.reshape(-1, BLOCK // _GROUP)
    unit = (by_block.max(axis=1, keepdims=True) / 63).astype(np.float16)
    multiples = np.rint(by_block * _inverse(unit.astype(np.float32)))
    return unit, multiples.clip(0, 63).astype(np.uint8)


def _widen(unit: NDArray[np.float16], multiples: Bytes) -> Floats:
    values: Floats = (unit.astype(np.float32) * multiples).astype(np.float32).ravel()
    return values


def _inverse(values: Floats) -> Floats:
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-30)
    return inverse
