"""XGBoost's estimators, boosters, and JSON and UBJSON files."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pdreport.links import IDENTITY, LOG, LOGIT, SOFTMAX, Link
from pdreport.models.libraries.base import (
    POWERS,
    RISK,
    Answer,
    Heads,
    Library,
    Offset,
    Signature,
    is_a,
    require,
    require_usual,
    signature_of,
)
from pdreport.models.libraries.forms import Forest, Form, blanks_by_habit
from pdreport.models.libraries.xgboost.levels import category_need, stored_levels
from pdreport.models.libraries.xgboost.saved import ensemble, first_rounds
from pdreport.models.libraries.xgboost.trees import read_booster
from pdreport.tables.column_spec import CODES, NUMBER, Need

_SAVED_VERSION = re.compile(rb'version\[#L\0{7}\x03i(.)i(.)i(.)|"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)', re.S)

_LINKS = {
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror", "reg:pseudohubererror"], IDENTITY),
    **dict.fromkeys(["reg:quantileerror", "binary:logitraw", "rank:ndcg", "rank:pairwise", "rank:map"], IDENTITY),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], LOG),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], LOGIT),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], SOFTMAX),
}


@dataclass(frozen=True)
class LinearBooster:
    """A `gblinear` booster predicts only from a DMatrix."""

    booster: Any

    def inplace_predict(self, rows: Any) -> Any:
        import xgboost

        return self.booster.predict(xgboost.DMatrix(rows))


class XGBoost(Library):
    name = package = "xgboost"
    absent_is_missing = True

    def owns(self, model: Any) -> bool:
        return isinstance(model, LinearBooster) or super().owns(model)

    def opens(self, head: bytes) -> bool:
        return head.startswith(b"{") and b"learner" in head[:64]

    def load(self, path: Path) -> Any:
        import xgboost

        content = bytearray(path.read_bytes())
        booster = xgboost.Booster(model_file=content)
        # A file from an estimator must stop at the best iteration as that did, which a booster does not.
        estimators = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}
        if not (about := booster.attr("scikit_learn")):
            return booster
        model = getattr(xgboost, estimators.get(json.loads(about).get("_estimator_type"), "XGBModel"))()
        model.load_model(content)
        return model

    def saved_version(self, content: bytes) -> str | None:
        found = _SAVED_VERSION.search(content) if b"gradient_booster" in content else None
        if not found:
            return None
        parts = map(ord, found.groups()[:3]) if found[1] else map(int, found.groups()[3:])
        return ".".join(map(str, parts))

    def callable_form(self, model: Any) -> Any:
        if not is_a(model, "Booster"):
            return model
        if _objective(model) == "multi:softmax":
            model = model.copy()
            model.set_param("objective", "multi:softprob")
        return LinearBooster(model) if _learner(model)["gradient_booster"]["name"] == "gblinear" else model

    def signature(self, model: Any) -> Signature:
        booster = _booster(model)
        return signature_of(booster.feature_names) if booster.feature_names else Signature(count=booster.num_features())

    def needs(self, model: Any, heads: Heads) -> list[Need]:
        booster = _booster(model)
        types = booster.feature_types or ["float"] * booster.num_features()
        marker = getattr(model, "missing", None)
        number = NUMBER if marker is None or np.isnan(marker) else replace(NUMBER, blank=float(marker))
        if "c" not in types or not booster.feature_names:
            return [CODES if kind == "c" else number for kind in types]
        stored = stored_levels(booster) or [{}] * len(types)
        return [category_need(levels) if kind == "c" else number for kind, levels in zip(types, stored, strict=True)]

    def answer(self, model: Any, final: Any) -> Answer:
        objective = _predicts_as(final)
        if is_a(model, "Booster", "LinearBooster"):
            probability = objective in ("binary:logistic", "binary:hinge") or objective.startswith("multi:")
            answer = Answer("inplace_predict", "probability" if probability else "value")
        else:
            answer = super().answer(model, final)
        if objective == "survival:cox":
            return replace(answer, means=RISK)
        if objective == "binary:logitraw":
            return replace(answer, kind="score", classes=(0, 1))
        if objective == "reg:quantileerror":
            alphas = _learner(_booster(final))["objective"]["quantile_loss_param"]["quantile_alpha"]
            return replace(answer, quantiles=tuple(round(float(alpha), 6) for alpha in alphas.strip("[]()").split(",")))
        return replace(answer, kind="score", ranks=True) if objective.startswith("rank:") else answer

    def offset(self, model: Any, saved: str | None) -> Offset:
        """`base_margin` takes the intercept's place. From release 3 that is the average, so without one the first
        tree's root has nothing to correct but the luck of a subsample."""
        import xgboost

        booster = _booster(model)
        learner = _learner(booster)
        if not learner["objective"]["name"].startswith(("count:", "reg:gamma", "reg:tweedie")):
            return Offset()
        settings = learner["learner_model_param"]
        intercept = float(settings["base_score"].strip("[]").split(",")[0])
        fitted = settings.get("boost_from_average") == "1" and int((saved or xgboost.__version__).split(".")[0]) >= 3
        if not fitted or learner["gradient_booster"]["name"] == "gblinear":
            return Offset(None, intercept)
        trees = ensemble(first_rounds(booster, 10))["trees"]
        roots, gains = (
            [tree["base_weights"][0] for tree in trees],
            [gain for gain in trees[0]["loss_changes"] if gain > 0],
        )
        # That luck shows in how the roots jump from tree to tree, and is less than what a usual split gains.
        jumps = np.sqrt(np.mean(np.diff(roots, 2) ** 2) / 6) if len(roots) >= 8 else np.inf
        luck = min(8 * jumps, np.sqrt(3 * np.median(gains or [np.inf]) / trees[0]["sum_hessian"][0]))
        root = abs(roots[0])
        return Offset(True if root > max(luck, 0.02) else False if root < 1e-4 else None, intercept)

    def link(self, model: Any) -> Link | None:
        return _LINKS.get(_predicts_as(model))

    def power(self, model: Any) -> float | None:
        objective = _learner(_booster(model))["objective"]
        if objective["name"] == "reg:tweedie":
            return float(objective["tweedie_regression_param"]["tweedie_variance_power"])
        return POWERS.get(objective["name"].partition(":")[2])

    def refit_settings(self, model: Any) -> dict[str, Any]:
        given, rounds = model.get_params(), _best_rounds(_booster(model))
        # Loading such a file sets these two, and no other.
        from_file = given["booster"] and given["base_score"] is not None
        recorded = not from_file or any(given[name] for name in ("n_estimators", "learning_rate", "max_depth"))
        require(recorded, "XGBoost's own files keep no hyperparameters")
        return {"early_stopping_rounds": None, "callbacks": None, "n_estimators": rounds} if rounds else {}

    def saw_blanks(self, model: Any, forest: Forest) -> Mapping[int, bool]:
        """Without any, its usual method sends them right, and its exact one left."""
        nodes = forest.nodes
        return blanks_by_habit(nodes, np.full(len(nodes.left), nodes.missing_left[nodes.left >= 0].all()))

    def read(self, model: Any, method: str) -> Form:
        require_usual(model, method)
        booster = _booster(model)
        require((objective := _objective(booster)) in _LINKS, f"its objective {objective!r} is not known")
        # An estimator stops at the best iteration. A bare booster does not.
        best = None if is_a(model, "Booster") else _best_rounds(booster)
        rounds = best or booster.num_boosted_rounds()
        return read_booster(booster, rounds, _LINKS[objective], getattr(model, "missing", None))

    def parameters(self, model: Any) -> dict[str, Any]:
        if is_a(model, "Booster", "LinearBooster"):
            booster = _booster(model)
            return {"objective": _objective(booster), "num_boost_round": booster.num_boosted_rounds()}
        return super().parameters(model)


def _booster(model: Any) -> Any:
    if isinstance(model, LinearBooster):
        return model.booster
    return model if is_a(model, "Booster") else model.get_booster()


def _best_rounds(booster: Any) -> int | None:
    """How many rounds were best, if training stopped early."""
    best = booster.attr("best_iteration")
    return None if best is None else int(best) + 1


def _learner(booster: Any) -> Any:
    return json.loads(booster.save_config())["learner"]


def _predicts_as(model: Any) -> str:
    """Its objective. From release 3.5, a classifier turns raw log-odds into chances itself."""
    import xgboost

    objective, release = _objective(_booster(model)), tuple(map(int, xgboost.__version__.split(".")[:2]))
    squashed = objective == "binary:logitraw" and is_a(model, "XGBClassifier") and release >= (3, 5)
    return "binary:logistic" if squashed else objective


def _objective(booster: Any) -> str:
    return str(_learner(booster)["objective"]["name"])
