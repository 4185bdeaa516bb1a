"""Every threshold behind a finding, with its reason. A size is in standard deviations of the prediction."""

from statistics import NormalDist

ROUNDING = 1e-6
"""A smaller move is arithmetic, not behaviour."""

# Verdicts

SMALL_POINTS, SMALL = 0.05, 0.2
"""A row is hardly moved by less than this chance, and less than this many standard deviations."""
OF_STRONGEST = 0.3
"""A feature is minor only under this share of the strongest one's size: among hundreds, each is small."""
MATERIAL = 0.09
"""From this size a disagreement is worth an account of who, whatever the verdict."""
SHARED = 1.0
"""PD is a fair summary while the disagreement is no more than this many times its size."""
DISTINCT = 0.15
"""Groups that all follow PD must differ from it by this share of its size, or PD already tells their story."""
PLAIN, PLAIN_RATIO = 0.8, 0.25
"""Or their changes scatter by these shares of a small move and of the mean change: as 15 points against 25 do."""
PATTERN = 0.3
"""Rows differ by group if this share of the disagreement is explained, beyond chance."""
STANDS_OUT = 0.75
"""Beside a small average a weak pattern is most often noise, so that share times its plainness must be this."""

# Hidden effects

CANCELLED = 0.55
"""The share of the groups' movement that must cancel out in PD: clearly more than is left."""
EXPLAINED = 0.5
"""The share of the disagreement that a rule must explain, on rows that did not choose it."""
PER_GROUP = 0.05
"""Enough groups explain anything, so each from the third to the sixth adds to that share."""
FAINT, CLEAN = 0.05, 0.8
"""A hidden effect counts from this size, not `MATERIAL`, if its groups explain this share, which noise does not."""
DIFFUSE, WHOLLY = 0.15, 0.9
"""With no such rule, size times the share explained must be the first. Under `CLEAN`, the second must cancel."""
IN_GROUP, DWARFS = 0.5, 6
"""A small group's effect is lost in PD if it has this size, and so many times PD's."""
STAND_IN_RATIO = 1.3
"""How many times as large another feature's disagreement must be to own a finding, so that equals both keep theirs."""

# The link

PARTLY_LINKED = 0.25
"""The link is worth naming from this share of a disagreement. It alone explains one from the share `CLEAN`."""
SAME_MULTIPLIER = 3
"""Multipliers of the odds are about the same within this factor."""
EXACT = 1e-4
"""A link fit this close, as a share of the curves' range, is as exact as single precision shows."""
FAN_SHARE = 0.05
"""A fan is worth explaining when it is this share of PD's size."""

# Drivers

DRIVER_SHARE, DRIVER_OF_FIRST = 0.02, 0.1
"""A further driver must add this share of the disagreement, and this share of what the first explains."""
MAIN_DRIVER = 1 / 3
"""An id rests on the drivers without which this share is lost, so that a minor one does not change it."""
RULE_SUFFICES = 0.8
"""A rule is easier to read than the drivers, so it leads if it explains this share of what they do."""
ROWS_PER_TERM = 50
"""With fewer rows for each band or level of a driver, the fit would follow chance."""
ONE_WAY = 0.8
"""A driver has a direction if the changes follow it this closely, as a correlation."""
FAR_MORE = 1.5
"""A feature matters more on one side of a shared split if its change there is this many times the other's."""

# Rules

CURVE_BINS = 8
"""Curves are averaged into so many bins, which removes a tree's jaggedness and keeps a turn."""
VALUE_BINS = 32
"""The places where a cut is first tried. It is then moved to the exact value."""
PARTNER = 0.2
"""An interaction works both ways, so a feature may explain another's disagreement if its own is this share of it."""
MOST_SCREENED, MOST_SPLITTERS, CORNER_SPLITTERS = 100, 12, 6
"""How many features get a first look, how many may be in a rule, and how many are tried in twos."""
MOST_GROUPS, SHORT_RULE = 8, 4
"""More could not be told apart by colour. A rule that is only a pointer has no more than the second."""
LEAST_EXPLAINED = 0.01
"""A rule that explains less, on rows that did not choose it, is not shown."""
AS_GOOD = 0.9
"""A feature that goes closely with one in a rule may replace it, if the rule then explains this share as much."""
PRICE = 0.04
"""The share of the starting variance that each further group must explain to be worth reading."""
LEAST_ROWS = 5
"""The smallest group, within the half of the rows on which rules are grown. A smaller one is chance, or a person."""
SAME_WAY, DISPENSABLE = -0.3, 0.3
"""Neighbours whose curves have over this cosine are not opposed, and may merge at this share of what is explained."""
STILL = 0.25
"""A group that moves by under this share of its neighbour's move is as good as still."""
SHARP = 0.7
"""A cut is a step, and stays, if the rows nearest to it show this share of the gap between its groups."""
STRAIGHT = 0.93
"""It is only a trend if a straight line explains this share of what the feature's bins do."""

CUT_MOVES, CUT_COSTS_EXPLAINED, CUT_COSTS_LEFT = 0.02, 0.015, 0.1
"""A round cut is worth moving this share of the rows, and these shares of what the rule explains and leaves."""
MOST_TRAITS, TRAIT_GAP = 3, 0.15
"""A group is told by so many traits. Each needs this gap in mean rank or in a level's share to be noticeable."""

# Contrasts and drawn curves

CONTRAST_TAIL = 0.015
"""The share of rows at each end that a contrast stays clear of, as too thin to quote."""
COMMON_LEVEL = 0.05
"""A level or a side with a smaller share of the rows is a poor thing to describe the others by."""
JAGGED_POINTS = 24
"""On a longer grid, a spike one point wide is not typical of the values around it."""
ENDS_SUFFICE = 0.7
"""The ends of the range are easiest to read, so they are used if they show this share of the largest change."""
COVERED, PER_DIGIT = 0.2, 0.03
"""A contrast is worth less if under this share of the rows lie within it, and by this share for each digit."""
NEAR, HANDFUL = 0.2, 5
"""Rows within this share of a contrast are near its end. With no more than so many, a group's change is a guess."""
TIE = 1e-4
"""Contrasts this close tie and the first is used, so that rounding in the method does not choose."""
DRAWN_CURVES, DRAWN_PER_GROUP = 50, 8
"""Enough to show the spread, also of a small group, and few enough to see each."""

# Dependence and extrapolation

STRONG = 0.7
"""From this strength, one feature explains half of another's variance, and the report names it."""
DEPENDENCE_LEVELS, MOST_RELATIVES, HOLE_CONTEXTS = 8, 12, 6
"""The commonest levels, the closest features, and those searched for holes. More would add time and chance."""
EXPECTED_ROWS, EXPECTED_SHARE, FOUND_SHARE = 12, 0.005, 0.01
"""A window is a hole if it should hold this many rows and this share of all, too many to miss by chance, and holds
no more than this share of what it should."""

AT_REAL_ROWS = 0.3
"""A difference between groups is extrapolation if real rows show under this share of its size, and under `MATERIAL`."""
ALE_GAP, ALE_SHARE = 0.05, 0.3
"""ALE disagrees with PD when their gap shows in a figure: over this size, and this share of the larger of them."""

# Pairs, expectations and metrics

VISIBLE, MOST_PAIRS = 0.05, 6
"""The least interaction that shows in a figure, and how many pairs are tried unasked."""
PAIR_POINTS, PAIR_FEW_VALUES = 12, 24
"""A pair's cost is the product of its sides, so a longer grid than the second is thinned to the first."""
BREAKER_SPLITTERS, BREAKERS_EXPLAIN = 30, 0.2
"""Who breaks an expectation is only a pointer: a rule from more features that may explain less."""
CALIBRATION_BINS = 10
"""Tenths, as is customary."""
RANKS_WELL = 0.6
"""A classifier whose ROC AUC is surely above this belongs to the table, even if class weights shift its chances."""


# Errors and other fits

BANDS, VALUE_BANDS, BAND_ROWS = 10, 24, 30
"""Outcomes are shown in about so many bands, or by value up to the second. Fewer rows than the last say little."""
BY_CHANCE = 0.01
"""How often a model that is right is said to be off, on one feature's page or in a weak spot."""
LEVEL_OFF = 0.1
"""The overall level is off if it is wrong by this share of the labels' spread, or of their mean if that is smaller."""
FEW_OUTLIERS = 0.01
"""The share of the rows that counts as a few, when they make half of the error."""
MOST_WEAK_SPOTS, SPOT_FEATURES, SPOT_SHARE = 5, 3, 0.01
"""How many are told, how many features each may name, and the least share of the rows."""
SPOT_STARTS, CUT_PRICE = 6, 4
"""From how many single features the search starts, and what each cut must add to the squared standard errors."""
SPOT_GAIN = 1.15
"""A further feature must also multiply them by this, so that a rule does not step around another weak spot."""
HOLDS = 0.5
"""An effect holds in another fit if it keeps its direction and this share of its size."""


# Groups that the reader chooses

SEGMENT_ROWS, MOST_EXTRA_ROWS = 100, 2000
"""Rows are added until each group has so many curves, up to the second number for one column."""
JUDGED_ROWS = 30
"""A group with fewer rows is shown, but not compared: its rates could be anywhere."""
TELLS_APART = 0.55
"""The least ROC AUC that is worth calling a proxy."""


def small_move(sd: float, probability: bool) -> float:
    """In the output's units."""
    return min(SMALL * sd, SMALL_POINTS) if probability else SMALL * sd


def of_extremes(groups: int) -> float:
    """How many times as wide a 95% interval must be for the gap between the highest and lowest of so many groups."""
    return NormalDist().inv_cdf(1 - 0.05 / max(groups * (groups - 1), 2)) / NormalDist().inv_cdf(0.975)
