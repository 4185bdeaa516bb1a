"""Which findings are one and the same, and the names under which they are signed off."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import replace

from pdreport.findings.thresholds import MOST
from pdreport.report.effects import Effect, Feature


def identified(
    feature: Feature, features: Mapping[str, Feature], main: Mapping[tuple[str, str], list[str]], several: bool
) -> Feature:
    """`main` has the main drivers of each feature and output, and `several` says that outputs need telling apart.

    A model that cannot tell two features apart gives each a part of one effect. That is one finding, not two, so
    the smaller part keeps its groups and its page, but is not counted as hidden.
    """

    def echoes(effect: Effect, name: str, other: Effect) -> bool:
        return (
            effect.verdict == "hidden"
            and other.verdict in ("hidden", "heterogeneous")
            and MOST * other.disagreement > effect.disagreement
            and set(main[feature.name, effect.output]) <= set(main[name, effect.output])
        )

    others = [other.feature for other in feature.dependent if other.feature in features]
    effects = []
    for slot, effect in enumerate(feature.effects):
        if real := next((name for name in others if echoes(effect, name, features[name].effects[slot])), None):
            effect = replace(effect, verdict="heterogeneous", stands_in_for=real)
        if effect.is_finding:
            effect = replace(effect, id=_id(feature.name, effect, main[feature.name, effect.output], several))
        effects.append(effect)
    return replace(feature, effects=effects)


def _id(feature: str, effect: Effect, drivers: list[str], several: bool) -> str:
    """It survives retraining, since it holds no threshold or size. Another verdict or explanation is a new finding."""
    verdict = "extrapolation" if effect.only_extrapolated else effect.verdict
    about = json.dumps([feature, effect.output if several else None, drivers])
    return "-".join(filter(None, [verdict, slug(feature), hashlib.sha256(about.encode()).hexdigest()[:6]]))


def slug(name: str) -> str:
    """The ASCII letters and digits of a name, which may be none."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
