"""Numbers that stand for 16 frequency bins at once.

The methods do the same small matrix sums in every bin. A kernel is written as if for one bin, and each
operation on these types becomes a SIMD instruction over a *tile* of `LANES` bins. In numpy a tiled array
is float32, shaped (tiles, ..., LANES) if real and (tiles, ..., 2, LANES) if complex. Docstrings leave
the trailing axes out. Inside a kernel, `reals(a)` and `complexes(a)` give the array that is meant.

They have + - * and unary minus, division by reals, `.real`, `.imag` and the functions below.
Plain numbers mix in freely.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, make_attribute_wrapper, models, register_model
lazy from numba.np.arrayobj import populate_array

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSE = ("contract",)  # allows fused multiply-add, and none of fastmath's other liberties


class RealLanes(types.Type):
    def __init__(self) -> None:
        super().__init__("RealLanes")


class ComplexLanes(types.Type):
    def __init__(self) -> None:
        super().__init__("ComplexLanes")


REAL, COMPLEX = RealLanes(), ComplexLanes()


@register_model(RealLanes)
class _RealModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RealLanes) -> None:
        super().__init__(manager, kind, _VECTOR)


@register_model(ComplexLanes)
class _ComplexModel(models.StructModel):
    def __init__(self, manager: Any, kind: ComplexLanes) -> None:
        super().__init__(manager, kind, [("real", REAL), ("imag", REAL)])


make_attribute_wrapper(ComplexLanes, "real", "real")
make_attribute_wrapper(ComplexLanes, "imag", "imag")


def _view(element: types.Type, axes: int) -> Any:
    @intrinsic
    def view(_typing: Any, array: Any) -> Any:
        if array.dtype != types.float32 or array.layout != "C":
            return None
        result = types.Array(element, array.ndim - axes, "C", aligned=False)

        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            source = context.make_array(array)(context, builder, values[0])
            target = context.make_array(result)(context, builder)
            shape, strides = (
                cgutils.unpack_tuple(builder, x)[:-axes] for x in (source.shape, source.strides)
            )
            data = builder.bitcast(source.data, target.data.type)
            populate_array(target, data, shape, strides, 4 * LANES * axes, source.meminfo)
            if context.enable_nrt:
                context.nrt.incref(builder, array, values[0])
            return target._getvalue()

        return result(array), emit

    return view


reals = _view(REAL, 1)
complexes = _view(COMPLEX, 2)


def _parts(context: Any, builder: Any, kind: types.Type, value: Any) -> list[Any]:
    """The vectors in a value: one if it is real, two if complex."""
    if kind == COMPLEX:
        return [builder.extract_value(value, index) for index in (0, 1)]
    if kind == REAL:
        return [value]
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))]


def _operation(result: types.Type | None, emit: Callable[..., list[Any]], *kinds: types.Type) -> Any:
    """Type and code of an operation on parts. With no `result`, it is complex if an operand is."""
    result = result or (COMPLEX if COMPLEX in kinds else REAL)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        parts = emit(builder, *(_parts(context, builder, *pair) for pair in zip(kinds, values, strict=True)))
        return cgutils.make_anonymous_struct(builder, parts) if result == COMPLEX else parts[0]

    return result(*kinds), generate


def _unary(emit: Callable[..., list[Any]], result: types.Type | None = None) -> Any:
    return intrinsic(lambda _typing, a: _operation(result, emit, a))


def _binary(emit: Callable[..., list[Any]], result: types.Type | None = None) -> Any:
    return intrinsic(lambda _typing, a, b: _operation(result, emit, a, b))


def _add(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.fadd(x, y, flags=_FUSE) for x, y in zip(a, b, strict=False)] + a[len(b) :] + b[len(a) :]


def _negate(builder: Any, a: list[Any]) -> list[Any]:
    return [builder.fneg(x) for x in a]


def _multiply(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    terms = [builder.fmul(x, y, flags=_FUSE) for x in a for y in b]
    if len(terms) < 4:
        return terms
    return _add(builder, terms[:2], [builder.fneg(terms[3]), terms[2]])


def _divide(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    (divisor,) = b
    return _multiply(builder, a, [builder.fdiv(_VECTOR([1.0] * LANES), divisor)])


def _power(builder: Any, a: list[Any]) -> list[Any]:
    squares = [[builder.fmul(x, x, flags=_FUSE)] for x in a]
    return _add(builder, *squares) if len(a) == 2 else squares[0]


def _sqrt(builder: Any, a: list[Any]) -> list[Any]:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return [
        builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.sqrt.v{LANES}f32"), a)
    ]


def _choose(builder: Any, a: list[Any], b: list[Any], then: list[Any], otherwise: list[Any]) -> list[Any]:
    above = builder.fcmp_ordered(">", a[0], b[0])
    return [builder.select(above, x, y) for x, y in zip(then, otherwise, strict=True)]


spread = _unary(lambda builder, a: a)  # a plain number in every lane
as_complex = _unary(lambda builder, a: [a[0], _VECTOR(None)], COMPLEX)
conj = _unary(lambda builder, a: a[:1] + _negate(builder, a[1:]))
power = _unary(_power, REAL)  # the squared magnitude
sqrt = _unary(_sqrt)
maximum = _binary(lambda builder, a, b: _choose(builder, a, b, a, b))  # b where a is NaN
minimum = _binary(lambda builder, a, b: _choose(builder, b, a, a, b))


@intrinsic
def _lane_sum(_typing: Any, a: Any) -> Any:
    """The sum of a real number's lanes, as a plain one."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        parts = [builder.extract_element(values[0], ir.IntType(32)(lane)) for lane in range(LANES)]
        while len(parts) > 1:
            half = len(parts) // 2
            parts = [builder.fadd(x, y) for x, y in zip(parts[:half], parts[half:], strict=True)]
        return parts[0]

    return types.float32(a), emit


lane_sum: Any = _lane_sum
# `then` in the lanes where a > b, else `other`
where_above: Any = intrinsic(lambda _typing, a, b, then, other: _operation(None, _choose, a, b, then, other))


def _install(operators: tuple[Any, ...], emit: Callable[..., list[Any]]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _operation(None, emit, *signature.args)[1](context, builder, signature, values)

    for function in operators:

        class Typing(AbstractTemplate):
            def generic(self, kinds: Any, _keywords: Any) -> Any:
                ours = [kind in (REAL, COMPLEX) for kind in kinds]
                plain = [isinstance(kind, types.Float | types.Integer) for kind in kinds]
                if any(ours) and sum(ours) + sum(plain) == len(kinds):
                    return _operation(None, emit, *kinds)[0]
                return None

        infer_global(function)(Typing)
        for kind in (RealLanes, ComplexLanes):
            if function is operator.neg:
                lower_builtin(function, kind)(lower)
                continue
            lower_builtin(function, types.Number, kind)(lower)
            for other in (RealLanes, ComplexLanes, types.Number):
                lower_builtin(function, kind, other)(lower)


_install((operator.add, operator.iadd), _add)
_install((operator.sub, operator.isub), lambda builder, a, b: _add(builder, a, _negate(builder, b)))
_install((operator.mul, operator.imul), _multiply)
_install((operator.truediv, operator.itruediv), _divide)
_install((operator.neg,), _negate)
