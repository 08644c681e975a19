"""Teaches numba a vector of replicates, so that scalar formulas compile to SIMD instructions.

`Lanes` is an LLVM vector of doubles that behaves like a float. LLVM splits it over whatever
registers the processor has, so speed does not hang on the auto-vectoriser. Every operation rounds
as its scalar twin does: a replicate's result does not depend on its lane or its neighbours.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model
from numba.np.arrayobj import populate_array

from truecast.core.arrays import Floats
from truecast.kernels import formula, streams

#: Four AVX-512 registers: enough independent work to hide the latency of a division.
WIDTH = 32
GROUP = 32

_DOUBLE, _WORD, _INT32 = ir.DoubleType(), ir.IntType(64), ir.IntType(32)


def aligned(values: Floats) -> Floats:
    """A copy with cache lines to itself.

    A vector that lies across two lines, or a line that two threads write to, halves the speed.
    """
    spare = np.empty(values.size + 32)
    first = -spare.ctypes.data % 128 // 8
    copy = spare[first : first + values.size].reshape(values.shape)
    copy[...] = values
    return copy


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.element = element

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """A number goes wherever lanes do, as when a sum starts from `0.0`. So does a truth."""
        narrower = (types.Number, types.Boolean, Lanes) if self is LANES else types.Boolean
        return Conversion.safe if isinstance(other, narrower) else None


LANES, MASK = Lanes("lanes", _DOUBLE), Lanes("mask", ir.IntType(1))


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(lanes.element, WIDTH))


def _broadcast(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    scalar = context.cast(builder, value, source, types.boolean if target is MASK else types.double)
    empty = ir.Constant(ir.VectorType(target.element, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, WIDTH), None))


lower_cast(types.Number, Lanes)(_broadcast)
lower_cast(types.Boolean, Lanes)(_broadcast)


def define(function: Any, shape: str, emit: Callable[..., Any], *, scalars: bool = False) -> None:
    """Give `function` a meaning on lanes and, if numba has none for it, on `scalars` too.

    `shape` spells the result and then the arguments: r for a real, m for a mask, and f or b for
    one float or bool.
    """
    on_lanes = [
        {"r": LANES, "m": MASK, "f": types.double, "b": types.boolean}[kind] for kind in shape
    ]
    on_scalars = [types.double if kind in "rf" else types.boolean for kind in shape]

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            if any(isinstance(argument, Lanes) for argument in arguments):
                return on_lanes[0](*on_lanes[1:])
            return on_scalars[0](*on_scalars[1:]) if scalars else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    infer_global(function)(Template)
    for signature in (on_lanes, on_scalars) if scalars else (on_lanes,):
        lower_builtin(function, *signature[1:])(lower)


def _shaped(element: Any, like: Any) -> Any:
    return ir.VectorType(element, WIDTH) if isinstance(like.type, ir.VectorType) else element


def _constant(value: float, like: Any) -> Any:
    return like.type([value] * WIDTH if isinstance(like.type, ir.VectorType) else value)


def llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{WIDTH}f64" if isinstance(kind, ir.VectorType) else "f64"
        signature = ir.FunctionType(kind, [kind] * len(values))
        callee = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
        return builder.call(callee, values)

    return emit


def _arithmetic(name: str) -> Callable[..., Any]:
    # Ignoring the sign of zero lets LLVM drop the `0.0 +` that starts every sum.
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=("nsz",))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


def _any(builder: Any, mask: Any) -> Any:
    if not isinstance(mask.type, ir.VectorType):
        return mask
    bits = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _sum(builder: Any, value: Any) -> Any:
    """Adds one half to the other, until a single number is left."""
    if not isinstance(value.type, ir.VectorType):
        return value
    while half := value.type.count // 2:
        picks = ir.VectorType(_INT32, half)
        low, high = (picks(list(range(first, first + half))) for first in (0, half))
        value = builder.fadd(*(builder.shuffle_vector(value, value, x) for x in (low, high)))
    return builder.extract_element(value, _INT32(0))


def _exp(builder: Any, x: Any) -> Any:
    """2ⁿ·exp(r) with |r| ≤ ln 2 / 2, by Taylor's series. The C library's exp takes no vectors."""

    def fma(*terms: Any) -> Any:
        operands = [_constant(term, x) if isinstance(term, float) else term for term in terms]
        return llvm("fma")(builder, *operands)

    rounder = 1.5 * 2.0**52 + 1023  # Adding it leaves n's biased exponent in the lowest bits.
    shifted = fma(x, 1 / math.log(2), rounder)
    n = builder.fsub(shifted, _constant(rounder, x))
    ln2_remainder = 2.3190468138462996e-17  # ln 2 less its nearest double.
    r = fma(n, -ln2_remainder, fma(n, -math.log(2), x))
    square = builder.fmul(r, r)
    # Odd and even terms run side by side, which halves the chain of dependent instructions.
    even, odd = 1 / math.factorial(12), 1 / math.factorial(13)
    for power in range(10, 0, -2):
        even = fma(even, square, 1 / math.factorial(power))
        odd = fma(odd, square, 1 / math.factorial(power + 1))
    series = builder.fadd(fma(fma(odd, r, even), square, r), _constant(1.0, x))
    bits = builder.bitcast(shifted, _shaped(_WORD, x))
    return builder.fmul(series, builder.bitcast(builder.shl(bits, _constant(52, bits)), x.type))


for _plain, _in_place, _name in (
    (operator.add, operator.iadd, "fadd"),
    (operator.sub, operator.isub, "fsub"),
    (operator.mul, operator.imul, "fmul"),
    (operator.truediv, operator.itruediv, "fdiv"),
):
    define(_plain, "rrr", _arithmetic(_name))
    define(_in_place, "rrr", _arithmetic(_name))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "gt": ">", "ge": ">="}.items():
    define(getattr(operator, _name), "mrr", _comparison(_symbol))
define(operator.and_, "mmm", ir.IRBuilder.and_)
define(operator.neg, "rr", ir.IRBuilder.fneg)
define(formula.where, "rmrr", ir.IRBuilder.select, scalars=True)
define(formula.any_lane, "bm", _any, scalars=True)
define(formula.over_lanes, "fr", _sum, scalars=True)
define(formula.fma, "rrrr", llvm("fma"), scalars=True)
define(formula.sqrt, "rr", llvm("sqrt"), scalars=True)
define(formula.floor, "rr", llvm("floor"), scalars=True)
define(formula.log, "rr", llvm("log"), scalars=True)
define(formula.exp, "rr", _exp, scalars=True)


@intrinsic  # type: ignore[untyped-decorator]
def as_rows(typing_context: Any, array: Any, columns: Any) -> Any:
    """View floats [row, column, lane] as lanes [row, column], and floats [row, column] as they are.

    `columns` is given, not read off the array, so that a constant unrolls every loop over experts.
    """
    in_lanes = array.ndim == 3
    view_type = types.Array(LANES, 2, "C", aligned=False) if in_lanes else array

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(view_type)(context, builder)
        size = context.get_constant(types.intp, 8 * WIDTH if in_lanes else 8)
        populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=[builder.extract_value(source.shape, 0), arguments[1]],
            strides=[builder.mul(size, arguments[1]), size],
            itemsize=size,
            meminfo=None,
        )
        return view._getvalue()  # noqa: SLF001 (numba's own idiom)

    return view_type(array, types.intp), generate


def _addresses(context: Any, builder: Any, row_type: Any, row: Any, index: Any) -> Any:
    """Where each lane finds `row[index]`, in a row of lanes or of floats that all lanes share."""
    words = ir.VectorType(_WORD, WIDTH)
    data = builder.ptrtoint(context.make_array(row_type)(context, builder, row).data, _WORD)
    first = builder.insert_element(words(ir.Undefined), data, _INT32(0))
    bases = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT32, WIDTH), None))
    step = WIDTH if row_type.dtype is LANES else 1
    bases = builder.add(bases, words([8 * (lane % step) for lane in range(WIDTH)]))
    offsets = builder.mul(builder.fptosi(index, words), words([8 * step] * WIDTH))
    pointers = ir.VectorType(_DOUBLE.as_pointer(), WIDTH)
    return builder.inttoptr(builder.add(bases, offsets), pointers)


def _masked(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.masked.{name}.v{WIDTH}f64.v{WIDTH}p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


_EVERY_LANE = ir.VectorType(MASK.element, WIDTH)([1] * WIDTH)


@intrinsic  # type: ignore[untyped-decorator]
def gather(typing_context: Any, row: Any, index: Any) -> Any:
    """`row[index]`, each lane with its own index. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, addresses = arguments[1].type, _addresses(context, builder, row, *arguments)
        return _masked(builder, "gather", lanes, [addresses, _INT32(8), _EVERY_LANE, lanes(None)])

    return LANES(row, LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def scatter(typing_context: Any, row: Any, index: Any, value: Any) -> Any:
    """`row[index] = value`, each lane with its own index. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, row, *arguments[:2])
        operands = [arguments[2], addresses, _INT32(8), _EVERY_LANE]
        _masked(builder, "scatter", ir.VoidType(), operands)
        return context.get_dummy_value()

    return types.none(row, LANES, LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def next_uniform(typing_context: Any, stream: Any) -> Any:
    """Advance a xoshiro256+ stream (Blackman and Vigna), giving a number strictly inside (0, 1).

    The stream's four words are the bits of four floats, or of four vectors of lanes.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real = context.get_value_type(stream.dtype)
        word = ir.VectorType(_WORD, WIDTH) if stream.dtype is LANES else _WORD
        data = context.make_array(stream)(context, builder, arguments[0]).data
        first = builder.bitcast(data, word.as_pointer())
        slots = [builder.gep(first, [_INT32(i)], source_etype=word) for i in range(streams.WORDS)]
        a, b, c, d = (builder.load(slot, align=8, typ=word) for slot in slots)
        output = builder.add(a, d)
        c, d = builder.xor(c, a), builder.xor(d, b)
        advanced = (
            builder.xor(a, d),
            builder.xor(b, c),
            builder.xor(c, builder.shl(b, _constant(17, b))),
            builder.or_(builder.shl(d, _constant(45, d)), builder.lshr(d, _constant(19, d))),
        )
        for slot, value in zip(slots, advanced, strict=True):
            builder.store(value, slot, align=8)
        mantissa = builder.lshr(output, _constant(12, output))
        one_to_two = builder.bitcast(builder.or_(mantissa, _constant(1023 << 52, output)), real)
        return builder.fsub(one_to_two, _constant(1 - 2.0**-53, one_to_two))

    return stream.dtype(stream), generate
