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
from pdreport.findings.statistics import exact_rate, student
from pdreport.findings.thresholds import BANDS, BY_CHANCE, ENOUGH_ROWS, FEW_VALUES, HALF, ROUNDING, TRACE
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
        scored, count = self.scored, int(np.clip(len(self.gaps) // 100, 1, BANDS))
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
        scored = self.scored
        size, real = scored.weights * scored.sizes, scored.weights * scored.truth[:, self.output]
        spread = [self.gaps**2, self.gaps * size, self.usual] if scored.task == "regression" else []
        return [scored.copies * 1.0, size, size**2, real, self.gaps, *spread]

    def bands(self, member: Ints, conditions: Sequence[list[Condition]], tries: int) -> list[Band]:
        """One for each list of conditions, among so many that are tried.

        Its interval is the test: a band is off exactly when that leaves out the prediction.
        """
        count, level = len(conditions), BY_CHANCE / tries
        totals = np.array([np.bincount(member, part, count)[:count] for part in self._summands]).T.tolist()
        found = []
        for where, (rows, size, sizes, real, gap, *spread) in zip(conditions, totals, strict=True):
            mean, predicted, effective = real / size, (real - gap) / size, size**2 / sizes
            if spread:
                (squares, products, usual), shift = spread, gap / size
                # A band's own errors understate chance when a rare large one happens not to occur in it.
                variance = max(squares - 2 * shift * products + shift**2 * sizes, usual)
                half = max(student(effective - 1, level) * variance**0.5 / size, ROUNDING * abs(mean))
                least = min(predicted, 0) if self._never_negative else -inf
                observed = Estimate(mean, max(mean - half, least), mean + half)
            else:
                observed = exact_rate(min(mean, 1.0), effective, level)
            off = not observed.low <= predicted <= observed.high
            found.append(Band(where, round(rows), observed, predicted, off, self.scored.outputs[self.output]))
        return found

    @cached_property
    def _never_negative(self) -> bool:
        return bool(self.scored.truth[:, self.output].min() >= 0)

    def outliers(self) -> tuple[Ints, float] | None:
        """The fewest rows that make half of the squared error, worst first, and their share, if they are few."""
        squares = self.gaps**2 / self.scored.weights
        most = int(TRACE * len(squares)) or int(len(squares) >= ENOUGH_ROWS)
        worst = np.argpartition(-squares, most)[:most]
        worst = worst[np.argsort(-squares[worst], kind="stable")]
        shares = np.cumsum(squares[worst]) / (squares.sum() + 1e-300)
        count = int(np.searchsorted(shares, HALF)) + 1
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
    alone = np.flatnonzero(np.isin(column.axis.points, column.axis.apart))
    runs = _runs(counts, {*alone, *alone + 1}) if column.axis.on_line else _pooled(counts)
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


def _runs(counts: Ints, breaks: set[int]) -> list[list[int]]:
    """Neighbouring grid cells, joined. Among few values, each with enough rows stands alone."""
    total, few = counts.sum(), len(counts) <= FEW_VALUES
    least = np.clip(total // BANDS, MIN_LEVEL_ROWS, ENOUGH_ROWS) if len(counts) > BANDS else MIN_LEVEL_ROWS
    edges = [0]
    for end in range(1, len(counts)):
        rows = counts[edges[-1] : end].sum()
        full = few or rows >= total / BANDS or end - edges[-1] >= len(counts) / BANDS
        enough = MIN_LEVEL_ROWS if end in breaks else least
        if (full or end in breaks) and min(rows, counts[end:].sum()) >= enough:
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
