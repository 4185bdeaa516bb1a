"""How Numba compiles the walks: without its run-time library, so that their machine code stands alone."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import cfunc, from_dtype, njit, types

from pdreport.engine.trees.layout import Nodes, Walk

_Function = TypeVar("_Function", bound=Callable[..., Any])


def inlined(function: _Function) -> _Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(_Function, njit(error_model="numpy", **options)(function))


def compile_walk(walk: Callable[..., int], scratch: type) -> Any:
    """A walk as a C function of three pointers: to Nodes, Walk and its scratch."""
    signature = types.int64(*(types.CPointer(_struct(fields)) for fields in (Nodes, Walk, scratch)))
    return cfunc(signature, error_model="numpy", _nrt=False)(walk)


def _struct(fields: Any) -> Any:
    members = [
        types.int64 if field is int else types.CPointer(from_dtype(field.__metadata__[0]))
        for field in fields.__annotations__.values()
    ]
    return types.NamedTuple(members, fields)
