"""Every tree library that can be read. To add one, write a module with its READERS and list it here."""

from typing import Any

from pdreport.engine.kinds import kind
from pdreport.engine.scorer import Reader, Scorer
from pdreport.engine.trees import from_catboost, from_lightgbm, from_sklearn, from_xgboost
from pdreport.engine.trees.walk import TreeWalk

_FORESTS = from_sklearn.READERS | from_lightgbm.READERS | from_xgboost.READERS | from_catboost.READERS


def _read(model: Any, method: str) -> Scorer | None:
    forest = _FORESTS[kind(model)](model, method)
    return None if forest is None else TreeWalk(forest)


READERS: dict[str, Reader] = dict.fromkeys(_FORESTS, _read)
