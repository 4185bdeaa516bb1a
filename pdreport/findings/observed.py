"""What happened against what was predicted, in bands of a feature's values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import inf

import numpy as np

from pdreport.arrays import Floats, Ints
from pdreport.features.grids import OTHER
from pdreport.findings.boxes import Levels, Region, Span
from pdreport.findings.columns import Column
from pdreport.findings.metrics import Scored
from pdreport.findings.statistics import student, wilson
from pdreport.findings.thresholds import BAND_ROWS, BANDS, CALIBRATION_BINS, FEW_OUTLIERS, VALUE_BANDS
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.values import Band, Condition, Estimate


@dataclass(frozen=True)
class Errors:
    """One output's errors on labelled rows."""

    scored: Scored
    output: int

    @cached_property
    def gaps(self) -> Floats:
        """(rows,): each label less its prediction, times the row's weight."""
        gaps: Floats = self.scored.weights * (self.scored.truth[:, self.output] - self.scored.predicted[:, self.output])
        return gaps

    @cached_property
    def usual(self) -> Floats:
        """(rows,): the square that each gap has among rows with a like prediction."""
        scored, count = self.scored, int(np.clip(len(self.gaps) // 100, 1, CALIBRATION_BINS))
        predicted, truth, squares = scored.predicted[:, self.output], scored.truth[:, self.output], scored.weights**2
        bins = np.searchsorted(
            np.quantile(predicted[:: len(truth) // 20_000 + 1], np.arange(1, count) / count), predicted
        )
        mass = np.bincount(bins, squares) + 1e-300
        seen = (np.bincount(bins, self.gaps**2) / mass)[bins]
        # An event that is rare there may not have happened at all, but the model itself says how often it should.
        floor: Floats | float = 0.0
        if scored.task != "regression":
            floor = predicted * (1 - predicted)
        elif self._never_negative and truth.any():
            floor = (
                predicted
                * (truth @ truth / truth.sum())
                * (np.bincount(bins, squares * (truth == 0)) / mass)[bins] ** 4
            )
        usual: Floats = squares * np.maximum(seen, floor)
        return usual

    @cached_property
    def _summands(self) -> list[Floats]:
        size = self.scored.weights * self.scored.sizes
        real = self.scored.weights * self.scored.truth[:, self.output]
        # Squares about the overall mean keep their digits when the labels are large and alike.
        apart = real - size * real.sum() / size.sum()
        spread = [apart, apart**2, apart * size] if self.scored.task == "regression" else []
        return [size, real, self.gaps, self.gaps**2, self.usual, size**2, *spread]

    def bands(self, member: Ints, conditions: Sequence[list[Condition]], limit: float) -> list[Band]:
        """One for each list of conditions. A band is off beyond `limit` standard errors."""
        count = len(conditions)
        totals = np.array([np.bincount(member, part, count)[:count] for part in self._summands]).T.tolist()
        found = []
        for rows, where, (size, real, gap, squares, usual, sizes, *spread) in zip(
            np.bincount(member, minlength=count).tolist(), conditions, totals, strict=False
        ):
            mean, effective = real / size, size**2 / sizes
            if spread:
                shift = spread[0] / size
                variance = max(spread[1] - 2 * shift * spread[2] + shift**2 * sizes, 0) * rows / max(rows - 1, 1)
                # Rows that all have one label, such as no claim, do not show that the next would.
                half = student(effective - 1) * (variance if variance > 1e-9 * usual else usual) ** 0.5 / size
                observed = Estimate(mean, max(mean - half, 0 if self._never_negative else -inf), mean + half)
            else:
                observed = wilson(min(mean, 1), effective)
            # A band's own squares understate chance when a rare event happens not to occur in it.
            off = abs(gap) > max(limit * max(squares, usual) ** 0.5, 1e-6 * abs(real))
            found.append(Band(where, rows, observed, (real - gap) / size, off, self.scored.outputs[self.output]))
        return found

    @cached_property
    def _never_negative(self) -> bool:
        return bool(self.scored.truth[:, self.output].min() >= 0)

    def outliers(self) -> tuple[Ints, float] | None:
        """The fewest rows that make half of the squared error, worst first, and their share, if they are few."""
        squares = self.gaps**2 / self.scored.weights
        most = int(FEW_OUTLIERS * len(squares)) or int(len(squares) >= BAND_ROWS)
        worst = np.argpartition(-squares, most)[:most]
        worst = worst[np.argsort(-squares[worst], kind="stable")]
        shares = np.cumsum(squares[worst]) / (squares.sum() + 1e-300)
        count = int(np.searchsorted(shares, 0.5)) + 1
        real = squares.sum() > 1e-9 * self.scored.weights.sum() * np.var(self.scored.truth[:, self.output])
        return (worst[:count], float(shares[count - 1])) if count <= most and real else None


def band_regions(column: Column, values: Floats) -> tuple[list[Region], Ints]:
    """Bands that cover all of these (rows,) values, each with enough rows to publish, and the band of each row."""
    blank = np.isnan(values)
    if column.axis.on_line:
        cells = np.searchsorted(column.axis.points[: column.present - 1], values)
    else:
        cells = np.where(blank | (values == OTHER), column.present, values).astype(int)
    counts = np.bincount(cells[~blank], minlength=column.present + (not column.axis.on_line))
    runs = _runs(counts) if column.axis.on_line else _pooled(counts)
    apart = blank.sum() >= MIN_LEVEL_ROWS and counts.sum() >= MIN_LEVEL_ROWS
    with_blank = len(runs) if apart else int(np.argmax([counts[run].sum() for run in runs]))
    band = np.zeros(len(counts), dtype=int)
    regions: list[Region] = []
    ends = [-inf, *column.axis.points[: column.present - 1].tolist(), inf]
    for index, run in enumerate(runs):
        band[run] = index
        if column.axis.on_line:
            regions.append(Span(ends[run[0]], ends[run[-1] + 1], index == with_blank))
        else:
            regions.append(
                Levels(frozenset(OTHER if at == column.present else float(at) for at in run), index == with_blank)
            )
    regions += [Span(inf, -inf) if column.axis.on_line else Levels(frozenset())] * bool(apart)
    return regions, np.where(blank, with_blank, band[cells])


def _runs(counts: Ints) -> list[list[int]]:
    """Neighbouring grid cells, joined. Among few values, each with enough rows stands alone."""
    total, few = counts.sum(), len(counts) <= VALUE_BANDS
    least = np.clip(total // BANDS, MIN_LEVEL_ROWS, BAND_ROWS) if len(counts) > BANDS else MIN_LEVEL_ROWS
    edges = [0]
    for end in range(1, len(counts)):
        rows = counts[edges[-1] : end].sum()
        full = few or rows >= total / BANDS or end - edges[-1] >= len(counts) / BANDS
        if full and rows >= least and counts[end:].sum() >= least:
            edges.append(end)
    return [[*range(start, end)] for start, end in pairwise([*edges, len(counts)])]


def _pooled(counts: Ints) -> list[list[int]]:
    """Each level alone, and last the pool of those with too few rows. The last count is of levels off the grid."""
    alone = [at for at in range(len(counts) - 1) if counts[at] >= MIN_LEVEL_ROWS]
    pool = [at for at in range(len(counts)) if at not in alone]
    if alone and 0 < counts[pool].sum() < MIN_LEVEL_ROWS:
        smallest = min(alone, key=lambda at: counts[at])
        alone, pool = [at for at in alone if at != smallest], [smallest, *pool]
    return [[at] for at in alone] + [pool] * bool(counts[pool].sum() or not alone)
