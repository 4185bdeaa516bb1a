"""The templates and site files: inside the package once it is installed, beside it in a checkout."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "_bundled"

BUNDLE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parent.parent
