"""The curves that a model would have if the feature interacted with nothing.

Adding one amount in log-odds moves a 50% row far and a 1% row little, so such curves are not parallel.
What is left after taking them away is the disagreement that needs another explanation.
"""

import numpy as np

from pdreport.arrays import Floats

_TINY = 1e-300


def without_interaction(ice: Floats, link: str, mass: Floats, weights: Floats) -> Floats | None:
    """The nearest curves that are parallel on the link's scale, or None if that is the output's own scale.

    `ice` and the result are (outputs, rows, points). The fit is exact for a model that is additive there.
    """
    if link == "softmax":
        return _parallel_odds(ice, mass, weights)
    if link == "logit":
        return np.stack([_parallel_odds(np.stack([1 - p, p]), mass, weights)[1] for p in ice])
    if not ice.min() > 0:
        return None
    average = weights @ ice
    fitted: Floats = (ice @ mass)[:, :, None] * (average / (average @ mass)[:, None])[:, None, :]
    # A model may multiply without declaring it. Then only an all but exact fit counts.
    if link == "log" or np.abs(fitted - ice).max() <= 1e-6 * np.ptp(ice):
        return fitted
    return None


def _parallel_odds(p: Floats, mass: Floats, weights: Floats) -> Floats:
    """Fit q[k, i, g] proportional to a[k, i] * b[k, g], for (classes, rows, points) probabilities."""
    p = p.clip(1e-12, 1)
    logs = np.log(p)
    base = int(mass.argmax())
    # Each point is compared with the base by least squares with Fisher's weights, so that a row whose
    # probability is all but 0 or 1 at either of them has all but no say.
    shared = np.minimum(p, p[:, :, [base]])
    total = shared.sum(axis=0)
    steps = logs - logs[:, :, [base]]
    steps -= (shared * steps).sum(axis=0) / total
    scaled = (shared * np.sqrt(weights[:, None] / total)).transpose(2, 0, 1)
    normal = -scaled @ scaled.transpose(0, 2, 1)
    classes = np.arange(len(p))
    normal[:, classes, classes] -= normal.sum(axis=2)
    right = (weights @ (shared * steps)).T
    shift = (np.linalg.pinv(normal, 1e-13, hermitian=True) @ right[:, :, None])[:, :, 0].T
    b = np.exp((shift - shift.max(axis=0)).clip(-200))
    # Start each row from its least certain point, which is exact if the model is additive.
    anchor = p.max(axis=0).argmin(axis=1)
    a = p[:, np.arange(p.shape[1]), anchor] / b[:, anchor]
    wanted = p @ mass
    for _ in range(4):
        a /= a.max(axis=0)
        a *= wanted / (a * ((b * mass) @ (1 / (a.T @ b + _TINY)).T) + _TINY)
    fitted: Floats = a[:, :, None] * b[:, None, :] / (a.T @ b + _TINY)
    return fitted
