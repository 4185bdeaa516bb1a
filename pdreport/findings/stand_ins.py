"""Telling a finding from its echo in a feature that merely goes with the real one."""

from dataclasses import replace

from pdreport.report import Effect, Feature

LARGER = 1.3
"""How many times as large the other feature's disagreement must be."""


def mark_stand_ins(feature: Feature, features: dict[str, Feature]) -> Feature:
    """A model that cannot tell two features apart gives each a part of one effect. That is one finding, not two.

    The smaller part keeps its groups and its page, but is not counted as hidden.
    """
    effects = []
    for slot, effect in enumerate(feature.effects):
        others = [other.feature for other in feature.dependent if other.feature in features]
        real = next((name for name in others if _echoes(effect, features[name].effects[slot])), None)
        effects.append(replace(effect, verdict="heterogeneous", stands_in_for=real) if real else effect)
    return replace(feature, effects=effects)


def _echoes(effect: Effect, other: Effect) -> bool:
    return (
        effect.verdict == "hidden"
        and other.verdict in ("hidden", "heterogeneous")
        and other.disagreement > LARGER * effect.disagreement
        and set(effect.drivers) <= set(other.drivers)
    )
