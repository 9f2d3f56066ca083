"""One layer of ESM-2, run by ONNX Runtime with its dense products in 8-bit integers."""

import functools
from collections.abc import Callable

import numpy as np

from foldgauge.methods.features.sequence.runtime import session

LAYERS, HEADS, WIDTH = 30, 20, 640

_PROJECT = f"""
project (float[n, {WIDTH}] state, float[1, n, 16] cosines, float[1, n, 16] sines)
=> (float[1, {HEADS}, n, 32] query, float[1, {HEADS}, n, 32] key, float[1, {HEADS}, n, 32] value)
<int64[4] by_head = {{1, -1, {3 * HEADS}, 32}}, int64[1] last = {{-1}}>
{{
    attend_in = LayerNormalization(state, attend_gain, attend_shift)
    [attend]
    split = Reshape(attend_out, by_head)
    heads = Transpose<perm = [0, 2, 1, 3]>(split)
    plain_query, plain_key, value = Split<axis = 1, num_outputs = 3>(heads)
    query = RotaryEmbedding(plain_query, cosines, sines)
    key = RotaryEmbedding(plain_key, cosines, sines)
}}"""
_UPDATE = f"""
update (
    float[n, {WIDTH}] state, float[1, {HEADS}, n, 32] query,
    float[1, {HEADS}, 32, all] keys, float[1, {HEADS}, all, 32] values,
    float[channels, {HEADS}] mixtures, float[channels, pairs] maps
) => (float[n, {WIDTH}] new_state, float[channels, pairs] new_maps)
<int64[2] by_token = {{-1, {WIDTH}}}, int64[2] by_map = {{{HEADS}, -1}}, int64[1] last = {{-1}}>
{{
    logits = com.microsoft.FusedMatMul<alpha = {32**-0.5}>(query, keys)
    attention = Softmax(logits)
    rows = Reshape(attention, by_map)
    roots = Sqrt(rows)
    new_maps = Gemm(mixtures, roots, maps)
    mixed = MatMul(attention, values)
    joined = Transpose<perm = [0, 2, 1, 3]>(mixed)
    merge_in = Reshape(joined, by_token)
    [merge]
    attended = Add(state, merge_out)
    widen_in = LayerNormalization(attended, widen_gain, widen_shift)
    [widen]
    narrow_in = Gelu(widen_out)
    [narrow]
    new_state = Add(attended, narrow_out)
}}"""
# From @_in to @_out. Each token is scaled by itself, so that a large one coarsens no other.
_DENSE = """
    @_sizes = Abs(@_in)
    @_largest = ReduceMax(@_sizes, last)
    @_levelled = Div(@_in, @_largest)
    @_product = com.microsoft.DynamicQuantizeMatMul(@_levelled, @_codes, @_steps)
    @_restored = Mul(@_product, @_largest)
    @_out = Add(@_restored, @_bias)
"""
_PROBE = """probe (float[n, n] ones) => (float[n, n] sums) {
    sums = com.microsoft.DynamicQuantizeMatMul(ones, codes, steps)
}"""


class Layer:
    """Takes a few tokens at a time, so that their attention stays in the processor's cache."""

    def __init__(self, tensor: Callable[[str], np.ndarray], number: int) -> None:
        def norm(name: str, source: str) -> dict[str, np.ndarray]:
            return {f"{name}_gain": own(f"{source}.weight"), f"{name}_shift": own(f"{source}.bias")}

        def dense(name: str, *sources: str) -> dict[str, np.ndarray]:
            codes, steps = zip(*(_in_8_bits(own(f"{s}.weight")) for s in sources), strict=True)
            return {
                f"{name}_codes": np.vstack(codes).T,
                f"{name}_steps": np.concatenate(steps),
                f"{name}_bias": np.concatenate([own(f"{source}.bias") for source in sources]),
            }

        def own(name: str) -> np.ndarray:
            return tensor(f"esm.encoder.layer.{number}.{name}")

        first = norm("attend", "attention.LayerNorm")
        first |= dense("attend", *(f"attention.self.{part}" for part in ("query", "key", "value")))
        second = norm("widen", "LayerNorm") | dense("merge", "attention.output.dense")
        second |= dense("widen", "intermediate.dense") | dense("narrow", "output.dense")
        self._project = session(_spelt_out(_PROJECT), first, unsigned=_signed_products_overflow())
        self._update = session(_spelt_out(_UPDATE), second, unsigned=_signed_products_overflow())

    def project(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """Return the query, key and value of some tokens. `_PROJECT` names the inputs."""
        return list(self._project.run(None, inputs))

    def update(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """Return their next state, and `maps` plus `mixtures` of the roots of their attention."""
        return list(self._update.run(None, inputs))


def _in_8_bits(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row as whole multiples of a step of its own, and those steps."""
    steps = np.maximum(weights.max(axis=1), -weights.min(axis=1)) / np.float32(127)
    scaled = weights / steps[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), steps


@functools.cache
def _signed_products_overflow() -> bool:
    """Say whether this processor adds 8-bit products in 16 bits, as x86 does without VNNI."""
    size = 64
    arrays: dict[str, np.ndarray] = {
        "codes": np.full((size, size), 127, np.int8),
        "steps": np.ones(size, np.float32),
    }
    inputs = {"ones": np.ones((size, size), np.float32)}
    (sums,) = session(_PROBE, arrays).run(None, inputs)
    return not np.allclose(sums, 127 * size, rtol=0.01)


def _spelt_out(graph: str) -> str:
    for name in ("attend", "merge", "widen", "narrow"):
        graph = graph.replace(f"[{name}]", _DENSE.replace("@", name))
    return graph
