"""A feature as the findings see it: numbers for its rows, weights for its grid, and bins for both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdreport.arrays import Floats, Ints, quantiles
from pdreport.features.grids import TAIL, Axis
from pdreport.findings.shapes import without_spikes
from pdreport.findings.thresholds import CURVE_BINS, ENOUGH_ROWS, FEW_VALUES, VALUE_BINS


@dataclass(frozen=True)
class Column:
    axis: Axis
    values: Floats
    """(rows,), as `Axis.encode` gives them."""
    weights: Floats

    @property
    def name(self) -> str:
        return self.axis.name

    @cached_property
    def present(self) -> int:
        """How many grid points are not "missing", which comes last."""
        return int(np.isfinite(self.axis.points).sum())

    @cached_property
    def has_blanks(self) -> bool:
        return self.present < len(self.axis.points)

    def nearest(self, values: Floats) -> Ints:
        """The grid position nearest each value, or -1 for a level that is not on the grid."""
        points = self.axis.points[: self.present]
        near = np.searchsorted((points[1:] + points[:-1]) / 2, values) if self.axis.on_line else values
        return np.where(np.isnan(values), self.present, near).astype(int)

    def read(self, curves: Floats, values: Floats) -> Floats:
        """(k, values): (k, points) curves at these values, along straight lines. A level off the grid gets the mean."""
        nearest = self.nearest(values)
        found = np.where(nearest < 0, (curves @ self.mass)[:, None], curves[:, nearest])
        known = np.isfinite(values) & self.axis.on_line
        for part, curve in zip(found, curves, strict=True):
            part[known] = np.interp(values[known], self.axis.points[: self.present], curve[: self.present])
        return found

    @property
    def has_spikes(self) -> bool:
        return self.axis.on_line and self.present > FEW_VALUES

    def steadied(self, curves: Floats) -> Floats:
        """(k, points) curves without their spikes."""
        return np.hstack([without_spikes(curves[:, : self.present]), curves[:, self.present :]])

    @cached_property
    def share(self) -> Floats:
        """(points,): the share of rows nearest each grid point."""
        totals = np.bincount(self.nearest(self.values) + 1, self.weights, len(self.axis.points) + 1)
        share: Floats = totals[1:] / self.weights.sum()
        return share

    @cached_property
    def mass(self) -> Floats:
        """(points,), summing to 1: how much each point counts in a verdict. An outlier counts for nothing."""
        mass = self.share.copy()
        if self.axis.on_line:
            line = mass[: self.present]
            reached = np.cumsum(line)
            outlying = (reached < TAIL / 2 * line.sum()) | (reached - line > (1 - TAIL / 2) * line.sum())
            if np.count_nonzero(line[~outlying]) > 1:
                line[outlying] = 0
        if np.count_nonzero(mass) < 2:
            # The sample missed the rarer values, but the table holds them.
            mass += 1 / len(self.values)
        mass /= mass.sum()
        return mass

    @cached_property
    def coarsen(self) -> Floats:
        """(points, bins). A centred curve times this has its jaggedness averaged out, and its size as its norm."""
        mass = self.mass
        bins = np.arange(len(mass))
        if self.axis.on_line and self.present > CURVE_BINS:
            line = mass[: self.present]
            middles = (np.cumsum(line) - line / 2) / max(line.sum(), 1e-300)
            bins[: self.present] = np.minimum(middles * CURVE_BINS, CURVE_BINS - 1)
        member = (bins[:, None] == np.unique(bins[mass > 0])) * mass[:, None]
        matrix: Floats = member / np.sqrt(member.sum(axis=0))
        return matrix

    @cached_property
    def cuts(self) -> Floats:
        """The upper ends of all bins of values but the last. Levels are their own bins."""
        if not self.axis.on_line:
            return np.arange(-1.0, self.present - 1)
        known = np.isfinite(self.values)
        distinct: Floats = np.unique(self.values[known])
        if len(distinct) > VALUE_BINS:
            ends = quantiles(self.values[known], self.weights[known], np.arange(1, VALUE_BINS) / VALUE_BINS)
            # A common value also gets a cut just below it, so that it can stand alone.
            common = np.searchsorted(distinct, ends[1:][ends[1:] == ends[:-1]])
            ends = np.union1d(ends, distinct[common[common > 0] - 1])
            return ends.compress(ends < distinct[-1])
        return distinct[:-1]

    @property
    def blank_bin(self) -> int:
        return len(self.cuts) + 1

    def bins(self, values: Floats) -> Ints:
        """The bin of each value. Blanks have the last, and levels that are off the grid share the first."""
        return np.where(np.isnan(values), self.blank_bin, np.searchsorted(self.cuts, values))

    @cached_property
    def codes(self) -> Ints:
        """(rows,): the bin of each row."""
        return self.bins(self.values)

    @cached_property
    def ranks(self) -> Floats:
        """(rows,): the share of rows below the middle of each row's bin, less a half. Blanks get 0."""
        totals = np.bincount(self.codes, self.weights, self.blank_bin + 1)[:-1]
        middles = (np.cumsum(totals) - totals / 2) / max(totals.sum(), 1e-300) - 0.5
        ranks: Floats = np.append(middles, 0.0)[self.codes]
        return ranks

    @cached_property
    def terms(self) -> Floats:
        """(bins, k): what each bin gives to a fit by this feature. That is its rank and its band, or its level."""
        totals = np.bincount(self.codes, self.weights, self.blank_bin + 1)
        most = int(np.clip(len(self.values) // (2 * ENOUGH_ROWS), 2, VALUE_BINS))
        bands, slope = np.arange(len(totals)), []
        if self.axis.on_line and self.blank_bin > min(most, VALUE_BINS - 1):
            middles = (np.cumsum(totals) - totals / 2)[:-1] / max(totals[:-1].sum(), 1e-300)
            bands[:-1], slope = middles * min(most, CURVE_BINS), [np.append(middles - 0.5, 0)]
        sizes = np.bincount(bands, totals)
        kept = np.argsort(-sizes, kind="stable")[1 : min(most + 1, np.count_nonzero(sizes))]
        terms = np.column_stack([*slope, bands[:, None] == kept]).astype(float)
        centre: Floats = terms - totals @ terms / totals.sum()
        return centre

    def take(self, rows: Ints) -> "Column":
        return Column(self.axis, self.values[rows], self.weights[rows])
