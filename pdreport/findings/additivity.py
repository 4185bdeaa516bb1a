"""The model as its average curves alone would have it: one effect for each feature, added up."""

import logging
from dataclasses import dataclass

import numpy as np

from pdreport.arrays import Floats
from pdreport.errors import cause
from pdreport.findings.columns import Column
from pdreport.links import IDENTITY, Link, Transform
from pdreport.quiet import quietly

_log = logging.getLogger(__name__)
_SURE = 1e-12
"""A chance nearer than this to 0 or 1 has no log-odds to speak of."""


@dataclass(frozen=True)
class Summed:
    predicted: Floats
    """(outputs, rows)."""
    shares: Floats
    """Of each output's variance, what they reproduce."""
    on_link: bool


class SumOfAverages:
    """Takes one feature's curves at a time. It adds on the scale shown and on the link's, and keeps the nearer."""

    def __init__(self, predicted: Floats, weights: Floats, link: Link, probability: bool) -> None:
        """`predicted` is (outputs, rows)."""
        self._predicted, self._shares, self._probability = predicted, weights / weights.sum(), probability
        self._sums = {scale: np.zeros_like(predicted) for scale in (IDENTITY, link)}
        self._own = {scale: self._on_scale(scale, predicted[:, :, None])[:, :, 0] for scale in self._sums}

    def add(self, column: Column, ice: Floats) -> None:
        """`ice` is (outputs, rows, points)."""
        values, line = column.values, column.axis.points[: column.present]
        nearest = column.nearest(values)
        beyond = (values < line[0]) | (values > line[-1]) if column.axis.on_line else nearest < 0
        off = np.flatnonzero(beyond)
        for link, total in self._sums.items():
            curves = self._on_scale(link, ice)
            parts = column.read(self._shares @ curves, values)
            # Off the grid there is no average, so the row's own step from the grid stands for it.
            start = curves[:, off, nearest[off]] if column.axis.on_line else curves[:, off] @ column.mass
            parts[:, off] += self._own[link][:, off] - start
            total += parts

    def result(self) -> Summed:
        found = []
        for link, total in self._sums.items():
            sums = total + ((self._own[link] - total) @ self._shares)[:, None]
            made = self._apply(link, link.to_prediction, sums[:, :, None])[:, :, 0]
            made = made.clip(0, 1) if self._probability else made
            centre = self._predicted - (self._predicted @ self._shares)[:, None]
            with np.errstate(all="ignore"):
                left = (made - self._predicted) ** 2 @ self._shares / (centre**2 @ self._shares + 1e-300)
            found.append(Summed(made, np.nan_to_num(1 - left, nan=-1e300), link.name != "identity"))
        return max(found, key=lambda one: one.shares.sum())

    def _on_scale(self, link: Link, values: Floats) -> Floats:
        if link.name == "identity":
            return values
        return self._apply(link, link.to_sum, values.clip(_SURE, 1 - _SURE) if self._probability else values.copy())

    def _apply(self, link: Link, transform: Transform, values: Floats) -> Floats:
        try:
            with quietly(), np.errstate(all="ignore"):
                return transform(values)
        except Exception as error:
            _log.info(
                "The %s link fails on the average curves, so they are added as shown (%s).", link.name, cause(error)
            )
            return np.full_like(values, np.nan)
