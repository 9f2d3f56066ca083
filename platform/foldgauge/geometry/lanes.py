"""Sixteen numbers in one value, for numba kernels.

A kernel that works on sixteen fits at once must keep them in vector registers, which numba's
loop vectoriser does not manage. `Lanes` is LLVM's own vector type with Python's operators. LLVM
maps it to whatever the processor has: one AVX-512 register, two of AVX2, four of NEON.

The functions here exist only inside kernels, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes = Any
_FUSED = ("contract",)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _spread(context: Any, builder: Any, value: Any, source: Any, lanes: Any) -> Any:
    if isinstance(source, _LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, source, lanes.dtype)
    first = builder.insert_element(empty, scalar, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _first_lanes(*operands: Any) -> Any:
    return next((operand for operand in operands if isinstance(operand, _LanesType)), None)


def _define(
    functions: list[Any], on_floats: Callable[..., Any] | None, on_integers: Callable[..., Any]
) -> None:
    """Give `functions` a meaning for two lanes, or for lanes and a number."""
    compares = functions[0] in (operator.lt, operator.le, operator.gt, operator.ne)

    def typer(a: Any, b: Any) -> Any:
        lanes = _first_lanes(a, b)
        return lanes and (_LanesType(types.boolean) if compares else lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _first_lanes(*signature.args)
        a, b = (_spread(context, builder, *pair, lanes) for pair in zip(values, signature.args))  # noqa: B905
        build = on_floats if on_floats and isinstance(lanes.dtype, types.Float) else on_integers
        return build(builder, a, b)

    for function in functions:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, _LanesType, _LanesType)(lower)
        lower_builtin(function, _LanesType, types.Number)(lower)
        lower_builtin(function, types.Number, _LanesType)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    flags = _FUSED if instruction.startswith("f") else ()
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=flags)


def _define_comparison(function: Any, symbol: str) -> None:
    _define(
        [function],
        lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
        lambda builder, a, b: builder.icmp_signed(symbol, a, b),
    )


for _name, _on_floats, _on_integers in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", "sdiv"),
]:
    _both = [getattr(operator, _name), getattr(operator, "i" + _name)]
    _define(_both, _arithmetic(_on_floats), _arithmetic(_on_integers))
_define([operator.xor], None, ir.IRBuilder.xor)
_define([operator.and_], None, ir.IRBuilder.and_)
_define([operator.lshift], None, ir.IRBuilder.shl)
_define([operator.or_], None, ir.IRBuilder.or_)
_define([operator.rshift], None, ir.IRBuilder.lshr)
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ne, "!=")


def _instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    instruction: Callable[..., Any] = intrinsic(define)
    return instruction


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    start = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(start, context.get_value_type(_LanesType(array_type.dtype)).as_pointer())


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    element = values[0].type.element.intrinsic_name
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v16{element}")
    return builder.call(function, values)


@_instruction
def fill(_: Any, number: Any) -> Any:
    """Return `number` in every lane."""
    lanes = _LanesType(number)
    return lanes(number), lambda context, builder, _, v: _spread(
        context, builder, v[0], number, lanes
    )


@_instruction
def load(_: Any, array: Any, offset: Any) -> Any:
    """Return `array.flat[offset : offset + 16]`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return _LanesType(array.dtype)(array, types.intp), build


@_instruction
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Set `array.flat[offset : offset + 16]`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, _LanesType(array.dtype)), build


@_instruction
def interleave(_: Any, a: Any, b: Any) -> Any:
    """Return the lanes a0, b0, a1, b1, ... as two values."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = [lane // 2 + WIDTH * (lane % 2) for lane in range(2 * WIDTH)]
        halves = [
            builder.shuffle_vector(*values, ir.Constant(ir.VectorType(_INDEX, WIDTH), half))
            for half in (order[:WIDTH], order[WIDTH:])
        ]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(a, 2)(a, b), build


@_instruction
def lane(_: Any, lanes: Any, index: Any) -> Any:
    """Return one lane."""
    return lanes.dtype(lanes, types.intp), lambda _, builder, __, v: builder.extract_element(*v)


@_instruction
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Choose lane by lane. One of the two choices may be a number."""
    lanes = _first_lanes(if_true, if_false)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        chosen = _spread(context, builder, values[1], if_true, lanes)
        return builder.select(
            values[0], chosen, _spread(context, builder, values[2], if_false, lanes)
        )

    return lanes(mask, if_true, if_false), build


@_instruction
def any_lane(_: Any, mask: Any) -> Any:
    """Return whether any lane of a comparison holds."""
    return types.boolean(mask), lambda _, builder, __, v: _call(
        builder, "llvm.vector.reduce.or", ir.IntType(1), *v
    )


@_instruction
def lane_bits(_: Any, mask: Any) -> Any:
    """Return a comparison as a number, in which bit k is lane k."""
    return types.int64(mask), lambda _, builder, __, v: builder.zext(
        builder.bitcast(v[0], ir.IntType(WIDTH)), ir.IntType(64)
    )


@_instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the place of a number's lowest set bit."""
    return bits(bits), lambda _, builder, __, v: builder.cttz(v[0], cgutils.true_bit)


@_instruction
def sum_lanes(_: Any, integers: Any) -> Any:
    """Return the sum of all lanes."""
    return integers.dtype(integers), lambda _, builder, __, v: _call(
        builder, "llvm.vector.reduce.add", v[0].type.element, *v
    )


def _elementwise(name: str) -> Callable[..., Any]:
    def define(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, v: _call(builder, name, v[0].type, *v)

    return _instruction(define)


def _conversion(dtype: Any, instruction: str) -> Callable[..., Any]:
    def define(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = context.get_value_type(signature.return_type)
            return getattr(builder, instruction)(values[0], result)

        return _LanesType(dtype)(lanes), build

    return _instruction(define)


sqrt = _elementwise("llvm.sqrt")
floor = _elementwise("llvm.floor")
absolute = _elementwise("llvm.fabs")
count_bits = _elementwise("llvm.ctpop")
widen = _conversion(types.float64, "fpext")
narrow = _conversion(types.float32, "fptrunc")
float_bits = _conversion(types.uint32, "bitcast")


@_instruction
def count_bytes_below(_: Any, counters: Any, words: Any, limit: Any) -> Any:
    """Add 1 to each byte of `counters` where that signed byte of `words` is below `limit`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        as_bytes = ir.VectorType(ir.IntType(8), 4 * WIDTH)
        byte = builder.and_(values[2], values[2].type(0xFF))
        limits = _spread(
            context, builder, builder.mul(byte, byte.type(0x01010101)), types.int64, words
        )
        totals, given, limits = (builder.bitcast(v, as_bytes) for v in (*values[:2], limits))
        below = builder.zext(builder.icmp_signed("<", given, limits), as_bytes)
        return builder.bitcast(builder.add(totals, below), values[0].type)

    return counters(counters, words, types.int64), build
