"""MLflow's model folders, read by their native flavour and without MLflow."""

import json
from dataclasses import dataclass
from pathlib import Path

from pdreport.errors import InputError, cause, quoted
from pdreport.models.libraries.base import uncallable

_FLAVOURS = ("sklearn", "xgboost", "lightgbm", "catboost", "statsmodels")


@dataclass(frozen=True)
class Logged:
    file: Path
    trusted: tuple[str, ...]
    """The types that its skops file needs. A folder may hold a pickle as well, so trusting them adds no risk."""
    columns: tuple[str, ...]
    """From its signature."""


def read_logged(path: Path) -> Logged | None:
    """None unless the path is such a folder, or its MLmodel file."""
    folder = path.parent if path.name == "MLmodel" else path
    if not (folder / "MLmodel").is_file():
        return None
    import yaml

    try:
        about = yaml.safe_load((folder / "MLmodel").read_bytes())
        flavours = dict(about["flavors"])
        inputs = json.loads((about.get("signature") or {}).get("inputs") or "[]")
        native = next((flavours[name] for name in _FLAVOURS if name in flavours), None)
        if native:
            return Logged(
                folder / (native.get("pickled_model") or native["data"]),
                tuple(native.get("skops_trusted_types") or ()),
                tuple(one["name"] for one in inputs if isinstance(one.get("name"), str) and one["type"] != "tensor"),
            )
    except (OSError, yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / 'MLmodel'} cannot be read ({cause(error)}). Download the model again.") from error
    raise uncallable(
        f"The MLflow model in {folder} has the flavours {quoted(flavours)}; expected one of {quoted(_FLAVOURS)}."
    )
