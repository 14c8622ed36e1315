"""Teaches numba a fixed-width vector that maps straight onto LLVM's, on any processor.

Operators work lane by lane. A scalar operand is converted to the vector's element type and broadcast.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

INT32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"MipscopeVector({element}, {count})")

    def of(self, element: Any) -> "VectorType":
        return VectorType(element, self.count)

    @property
    def suffix(self) -> str:
        """How the names of LLVM's own functions spell this type."""
        letter = "f" if isinstance(self.element, types.Float) else "i"
        return f"v{self.count}{letter}{getattr(self.element, 'bitwidth', 1)}"


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


class Emitter:
    """Writes the LLVM code of one operation."""

    def __init__(self, context: Any, builder: Any, call: Any) -> None:
        self.context, self.builder, self.types, self.result = context, builder, call.args, call.return_type
        self.llvm_result = context.get_value_type(self.result)

    def widen(self, value: Any, position: int, vector: VectorType) -> Any:
        """Return the argument at `position` as a vector."""
        if isinstance(self.types[position], VectorType):
            return value
        scalar = self.context.cast(self.builder, value, self.types[position], vector.element)
        empty = self.context.get_value_type(vector)(ir.Undefined)
        return self.shuffle(self.builder.insert_element(empty, scalar, INT32(0)), empty, [0] * vector.count)

    def shuffle(self, first: Any, second: Any, order: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(INT32, len(order))(list(order)))

    def compare(self, symbol: str, vector: VectorType, left: Any, right: Any) -> Any:
        is_float = isinstance(vector.element, types.Float)
        return (self.builder.fcmp_ordered if is_float else self.builder.icmp_signed)(symbol, left, right)

    def call(self, name: str, value: Any) -> Any:
        """Call one of LLVM's own functions on a vector."""
        return self.call_llvm(f"{name}.{self.types[0].suffix}", self.llvm_result, [value])

    def call_llvm(self, name: str, result: Any, arguments: Sequence[Any]) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}"), arguments)

    def join(self, pieces: list[Any]) -> Any:
        """Lay a power of two of equal vectors end to end."""
        while len(pieces) > 1:
            order = range(2 * pieces[0].type.count)
            pieces = [self.shuffle(pieces[i], pieces[i + 1], order) for i in range(0, len(pieces), 2)]
        return pieces[0]

    def address(self, array: Any, index: Any, count: int, position: int = 0) -> Any:
        """Point at `count` elements of the argument at `position`, a C-contiguous array taken as flat."""
        view = self.context.make_array(self.types[position])(self.context, self.builder, array)
        if self.context.enable_boundscheck:
            for edge in index, self.builder.add(index, index.type(count - 1)):
                cgutils.do_boundscheck(self.context, self.builder, edge, view.nitems)
        vector = ir.VectorType(self.context.get_data_type(self.types[position].dtype), count)
        return self.builder.bitcast(self.builder.gep(view.data, [index]), vector.as_pointer())


def first_vector(*arguments: Any) -> Any:
    return next((each for each in arguments if isinstance(each, VectorType)), None)


def _define(key: Any, result_type: Callable[..., Any], emit: Callable[..., Any], patterns: Any) -> None:
    class Typing(AbstractTemplate):
        prefer_literal = True

        def generic(self, arguments: Any, keywords: Any) -> Any:
            result = result_type(*arguments)
            return None if result is None else signature(result, *arguments)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return emit(Emitter(context, builder, call), *values)

    Typing.key = key
    infer_global(key, types.Function(Typing))
    for pattern in patterns:
        lower_builtin(key, *pattern)(lower)


def operation(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn a function that emits code into one that kernels can call, less its first argument."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        _define(emit, result_type, emit, [(types.VarArg(types.Any),)])
        return emit

    return define


_OPERANDS = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]


def _define_arithmetic(name: str, for_floats: str, for_integers: str) -> None:
    def emit(code: Emitter, left: Any, right: Any) -> Any:
        instruction = for_floats if isinstance(code.result.element, types.Float) else for_integers
        operands = code.widen(left, 0, code.result), code.widen(right, 1, code.result)
        return getattr(code.builder, instruction)(*operands)

    for key in f"__{name}__", f"__i{name}__":
        _define(getattr(operator, key), first_vector, emit, _OPERANDS)


def _define_comparison(key: Any, symbol: str) -> None:
    def mask_type(*arguments: Any) -> Any:
        vector = first_vector(*arguments)
        return vector and vector.of(types.boolean)

    def emit(code: Emitter, left: Any, right: Any) -> Any:
        vector = first_vector(*code.types)
        return code.compare(symbol, vector, code.widen(left, 0, vector), code.widen(right, 1, vector))

    _define(key, mask_type, emit, _OPERANDS)


for _names in (
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and", "", "and_"),
    ("or", "", "or_"),
    ("lshift", "", "shl"),
    ("rshift", "", "ashr"),
):
    _define_arithmetic(*_names)
_define(operator.invert, first_vector, lambda code, mask: code.builder.not_(mask), [(VectorType,)])
for _name, _symbol in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!="):
    _define_comparison(getattr(operator, _name), _symbol)
