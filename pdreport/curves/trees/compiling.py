"""Compiling the walks, as C functions of pointers: that compiles in half the time of one that takes arrays."""

import ctypes
import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from numba import cfunc, from_dtype, types
from numba.extending import intrinsic, register_jitable

from pdreport.curves.trees.arguments import Scratch, SymmetricScratch, Walk
from pdreport.errors import cause
from pdreport.models.nodes import Nodes

_log = logging.getLogger(__name__)
_Function = TypeVar("_Function", bound=Callable[..., Any])
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_COMPILING = threading.Lock()


def inlined(function: _Function) -> _Function:
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True)(function))


def _trailing_zeros(_context: Any, _bits: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


trailing_zeros = intrinsic(_trailing_zeros)


def run_walk(function: Callable[..., int], nodes: Nodes, walk: Walk, scratch: Scratch | SymmetricScratch) -> bool:
    """Run one walk without the interpreter lock. False means that its stack was too small."""
    with _COMPILING:
        address = compiled(function, cast(type, type(scratch))).address
    return bool(_SIGNATURE(address)(_pack(nodes), _pack(walk), _pack(scratch)))


@cache
def compiled(function: Callable[..., int], scratch: type) -> Any:
    signature = types.int64(*(types.CPointer(_struct(fields)) for fields in (Nodes, Walk, scratch)))
    try:
        return cfunc(signature, error_model="numpy", cache=True)(function)
    except RuntimeError as error:
        _log.info("The tree walk is compiled anew, since Numba has nowhere to keep it (%s).", cause(error))
        return cfunc(signature, error_model="numpy")(function)


def _struct(fields: Any) -> Any:
    members = [
        types.int64 if field is int else types.CPointer(from_dtype(field.__metadata__[0]))
        for field in fields.__annotations__.values()
    ]
    return types.NamedTuple(members, fields)


def _pack(struct: Nodes | Walk | Scratch | SymmetricScratch) -> Any:
    words = []
    for (name, declared), field in zip(type(struct).__annotations__.items(), struct, strict=True):
        if isinstance(field, np.ndarray):
            if field.dtype != declared.__metadata__[0] or not field.flags.c_contiguous:
                raise TypeError(f"The kernel cannot read {name} as it is laid out.")
            field = field.ctypes.data
        words.append(field)
    return (ctypes.c_int64 * len(words))(*words)
