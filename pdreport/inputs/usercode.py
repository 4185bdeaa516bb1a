"""`--import`: making the user's own classes and functions available to a saved model."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from pdreport.errors import InputError
from pdreport.inputs.messages import cause

_MARK = "__pdreport_import__"


@contextmanager
def imported(paths: Iterable[Path]) -> Iterator[None]:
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


def _import(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"--import names {path}, which is not a file. Give the path of a Python file.")
    path = path.resolve()
    # The folder stays on the path for the file's own imports, and for workers that unpickle the model.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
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
