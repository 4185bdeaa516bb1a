"""Loads the tree kernel as machine code, compiling it only if no cache holds it.

Numba's own cache takes over half a second to load, because it starts the whole compiler. The kernel needs
nothing from Numba at run time, so its object code is cached instead and loaded with LLVM alone.
"""

import ctypes
import hashlib
import os
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pdreport.engine.trees.layout import Nodes, Scratch, SymmetricScratch, Walk

_ENTRY = "pdreport_walk"
_SOURCES = ("kernel.py", "symmetric.py", "compiling.py", "layout.py", "native.py")
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_DIGEST_BYTES = hashlib.sha256().digest_size
_LOADING = threading.Lock()


def run_kernel(nodes: Nodes, walk: Walk, scratch: Scratch | SymmetricScratch) -> bool:
    """Run one walk without the interpreter lock. False means that the stack was too small."""
    return bool(load_kernel(type(scratch))(_pack(nodes), _pack(walk), _pack(scratch)))


def _pack(struct: Nodes | Walk | Scratch | SymmetricScratch) -> Any:
    words = []
    for (name, declared), field in zip(type(struct).__annotations__.items(), struct, strict=True):
        if isinstance(field, np.ndarray):
            if field.dtype != declared.__metadata__[0] or not field.flags.c_contiguous:
                raise TypeError(f"The kernel cannot read {name} as it is laid out.")
            field = field.__array_interface__["data"][0]
        words.append(field)
    return (ctypes.c_int64 * len(words))(*words)


def load_kernel(scratch: type = Scratch) -> Any:
    """The walk that takes this kind of scratch. Each is compiled only when a model needs it."""
    with _LOADING:
        return _load(scratch)[0]


@cache
def _load(scratch: type) -> tuple[Any, Any]:
    """The function, and the object that owns its memory."""
    llvmlite, llvm = import_module("llvmlite"), import_module("llvmlite.binding")

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # Code for the generic processor is as quick here, and a shared cache then suits every machine.
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    machine = target.create_target_machine(reloc=reloc, codemodel="jitdefault", jit=True)
    sources = [Path(__file__).with_name(name).read_bytes() for name in _SOURCES]
    key = hashlib.sha256(repr([sources, scratch.__name__, target.triple, llvmlite.__version__]).encode()).hexdigest()
    paths = [folder / f"pdreport-walk-{key[:24]}.bin" for folder in _cache_folders()]

    code = next(filter(None, map(_read, paths)), None)
    if code is None:
        from pdreport.engine.trees import compiling, kernel, symmetric

        compiled = compiling.compile_walk(
            kernel.walk_trees if scratch is Scratch else symmetric.walk_symmetric, scratch
        )
        module = llvm.parse_assembly(compiled.inspect_llvm())
        if any(item.is_declaration and not item.name.startswith("llvm.") for item in module.functions):
            return _SIGNATURE(compiled.address), compiled  # It calls into Numba, so cannot stand alone.
        module.get_function(compiled.native_name).name = _ENTRY
        code = machine.emit_object(module)
        _write(paths, code)
    loader = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    loader.add_object_file(llvm.ObjectFileRef.from_data(code))
    loader.finalize_object()
    if not (address := loader.get_function_address(_ENTRY)):
        raise RuntimeError("The compiled tree kernel has no entry point.")
    return _SIGNATURE(address), loader


def _cache_folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    folders = [Path(__file__).with_name("__pycache__")]
    with suppress(RuntimeError):  # There may be no home folder.
        personal = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        folders.append(Path(personal, "pdreport"))
    return folders


def _read(path: Path) -> bytes | None:
    """The cached code, unless it is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == digest else None


def _write(paths: list[Path], code: bytes) -> None:
    """Store the code in the first place that can be written, if there is one."""
    for path in paths:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
            return
