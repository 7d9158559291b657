"""What keeps compilation, and calls from Python, short.

Numba passes a named tuple as hundreds of arguments, and compiles a function again inside each of
its callers. Here a tuple is passed by its address, and a long function is called by its name.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast, get_type_hints

import numpy as np
from llvmlite import ir
from llvmlite.binding import add_symbol
from numba import typeof, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, intrinsic, models, register_model, typeof_impl, unbox
from numpy.typing import NDArray

from itemcast.cat.compiled.jit import entry_point

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=tuple[Any, ...])

_WORD = ir.IntType(64)


def pin(fields: T) -> T:
    """The same arrays, whole numbers, floats and tuples of them, passed as one address."""
    words = np.array(_words(fields), np.int64)
    pinned = _pinned_class(type(fields).__name__)(words.ctypes.data)
    pinned._contents, pinned._words = fields, words
    return cast(T, pinned)


@cache
def _pinned_class(name: str) -> Any:
    """Numba recognizes a named tuple by its class's name, far sooner than any other object."""
    return type(f"Pinned{name}", (_Pinned,), {})


class _Pinned(NamedTuple("_Pinned", [("address", int)])):
    def __getattr__(self, name: str) -> Any:
        return getattr(self._contents, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return pin, (self._contents,)


def _words(value: Any) -> list[int]:
    if isinstance(value, tuple):
        return [word for field in value for word in _words(field)]
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("only contiguous arrays can be pinned")
        return [value.ctypes.data, *value.shape]
    return [int(np.float64(value).view(np.int64) if isinstance(value, float) else value)]


def _word_count(kind: Any) -> int:
    if isinstance(kind, types.BaseTuple):
        return sum(_word_count(field) for field in cast(Any, kind).types)
    return int(1 + kind.ndim) if isinstance(kind, types.Array) else 1


class _Address(types.Type):
    def __init__(self, fields: Any) -> None:
        self.fields = fields
        super().__init__(f"{fields.instance_class.__name__}*")

    @property
    def key(self) -> Any:
        return self.fields


@typeof_impl.register(_Pinned)
def _type_of(pinned: _Pinned, _: Any) -> _Address:
    return _Address(typeof(pinned._contents))


@register_model(_Address)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Address) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_Address)
def _unbox(kind: _Address, value: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(value, "address")
    address = c.builder.bitcast(c.pyapi.long_as_voidptr(number), _WORD.as_pointer())
    c.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Address

    def generic_resolve(self, kind: _Address, name: str) -> Any:  # type: ignore[override]
        field = kind.fields[kind.fields.fields.index(name)]
        return _Address(field) if isinstance(field, types.BaseTuple) else field


@lower_getattr_generic(_Address)
def _read_field(context: Any, builder: Any, kind: _Address, address: Any, name: str) -> Any:
    index = kind.fields.fields.index(name)
    field, offset = kind.fields[index], sum(map(_word_count, kind.fields.types[:index]))

    def load(word: int, as_type: Any) -> Any:
        place = builder.bitcast(builder.gep(address, [_WORD(offset + word)]), as_type.as_pointer())
        value = builder.load(place)
        # The words never change, so LLVM may keep them in registers across any store.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(field, types.BaseTuple):
        return builder.gep(address, [_WORD(offset)])
    if not isinstance(field, types.Array):
        return load(0, context.get_value_type(field))
    array, element = context.make_array(field)(context, builder), context.get_data_type(field.dtype)
    shape = [load(1 + axis, _WORD) for axis in range(field.ndim)]
    strides = [_WORD(context.get_abi_sizeof(element))]
    for extent in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], extent))
    data = load(0, element.as_pointer())
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


_SCALARS = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    np.uint64: types.uint64,
    type(None): types.none,
}
separate_functions: list[tuple[Any, NDArray[np.uintp]]] = []
"""Each function, and the word from which its callers read its address."""


def separate(function: F) -> F:
    """Compile a function once, on its own. Its annotations are scalars and pinned tuples."""
    name, word = f"{function.__module__}.{function.__name__}", np.zeros(1, np.uintp)
    add_symbol(name, word.ctypes.data)
    separate_functions.append((entry_point(function), word))
    *parameters, result = (_SCALARS.get(hint) for hint in get_type_hints(function).values())

    def call(typing_context: Any, *given: Any) -> Any:
        kinds = [scalar or kind for scalar, kind in zip(parameters, given, strict=True)]

        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            casts = zip(values, signature.args[0], kinds, strict=True)
            values = [context.cast(builder, *each) for each in casts]
            shape = context.call_conv.get_function_type(result, kinds).as_pointer()
            module = builder.module
            callee = builder.load(
                module.globals.get(name) or ir.GlobalVariable(module, shape, name)
            )
            return context.call_conv.call_function(builder, callee, result, kinds, values)[1]

        return cast(Any, result)(types.StarArgTuple.from_types(given)), generate

    return cast(F, intrinsic(call))


def link(*pinned: Any) -> None:
    """Compile or load every separate function, for tuples like these. Their callers need that."""
    kinds = {type(each._contents): typeof(each) for each in pinned} | _SCALARS
    for compiled, word in separate_functions:
        *parameters, result = (kinds[hint] for hint in get_type_hints(compiled.py_func).values())
        compiled.compile(result(*parameters))
        code = compiled.overloads[tuple(parameters)]
        word[0] = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
