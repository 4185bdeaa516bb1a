"""Running the user's own Python files: FILE.py:NAME, and the classes and functions that a saved model needs."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from pdreport.errors import InputError, cause, did_you_mean, quoted

_MARK = "__pdreport_import__"


@contextmanager
def importable(paths: Sequence[Path]) -> Iterator[None]:
    """Let the files import their neighbours while the model is in use, and then leave no trace of them."""
    folders = {str(path.resolve().parent) for path in paths} - set(sys.path)
    before = set(sys.modules)
    sys.path.extend(folders)
    try:
        yield
    finally:
        for folder in folders & set(sys.path):
            sys.path.remove(folder)
        for name in sys.modules.keys() - before if paths else ():
            module = sys.modules[name]
            if _MARK in getattr(module, "__dict__", ()) or _root(name, module) in folders:
                del sys.modules[name]


def _root(name: str, module: object) -> str | None:
    """The folder on the path from which a module was imported."""
    file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
    depth = name.count(".") + (file.stem == "__init__")
    return str(file.parents[depth]) if depth < len(file.parents) else None


@contextmanager
def lent_to_main(paths: Iterable[Path]) -> Iterator[None]:
    """Import each file, and meanwhile lend its names to `__main__`, where a notebook's pickle looks."""
    lent = {name: value for path in paths for name, value in vars(_import(path)).items() if not name.startswith("__")}
    main = vars(sys.modules["__main__"])
    covered = {name: main[name] for name in lent if name in main}
    main.update(lent)
    try:
        yield
    finally:
        for name in lent:
            del main[name]
        main.update(covered)


def defined_in(path: Path, name: str | None) -> Any:
    """What FILE.py:NAME stands for."""
    if name is None:
        raise InputError(f"{path} is a Python file. Say which of its functions or models is meant, as {path}:NAME.")
    module = _import(path)
    try:
        return attrgetter(name)(module)
    except AttributeError as error:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        hint = did_you_mean(name, vars(module)) or f" It defines {quoted(own) or 'no function'}."
        raise InputError(f"{path} has no {name!r}.{hint}") from error


def _import(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a Python file.")
    path = path.resolve()
    name = path.stem if _is_free(path) else f"{path.stem.replace('.', '_')}_for_pdreport"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    setattr(module, _MARK, True)
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(
            f"Importing {path.name} raised {cause(error)}. It must be Python that only defines things: "
            'put the rest under `if __name__ == "__main__":`.'
        ) from error
    return module


def _is_free(path: Path) -> bool:
    """Whether the file can be imported under its own name without displacing another module."""
    if path.stem in sys.modules:
        return hasattr(sys.modules[path.stem], _MARK)
    if "." in path.stem:
        return False
    spec = find_spec(path.stem)
    return spec is None or spec.origin is None or Path(spec.origin).resolve() == path
