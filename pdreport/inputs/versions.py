"""Comparing the library versions that saved a model with those that are installed."""

import re
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from pdreport.inputs.libraries import LIBRARIES


@dataclass(frozen=True)
class Mismatch:
    package: str
    saved: str
    installed: str
    unsafe: bool
    """The model may load and then predict wrongly, with no error."""

    @property
    def note(self) -> str:
        return f"The model was saved with {self.package} {self.saved} and run with {self.installed}."

    @property
    def advice(self) -> str:
        return (
            f"The model was saved with {self.package} {self.saved}, but {self.installed} is installed. Run "
            f"pdreport where the model was trained, or `pip install {self.package}=={self.saved}`."
        )


def mismatches(content: bytes) -> tuple[Mismatch, ...]:
    """The libraries whose release differs from the one named in a model file's unpacked bytes."""
    found = []
    for library in LIBRARIES:
        saved = library.saved_version(content)
        if saved and library.name and library.package and find_spec(library.name):
            installed = import_module(library.name).__version__
            if _release(saved) != _release(installed):
                # An older library ignores what it does not know.
                unsafe = _release(saved) > _release(installed) or library.misreads(_release(saved), content)
                found.append(Mismatch(library.package, saved, installed, unsafe))
    return tuple(found)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
