"""Every threshold behind a finding, with its reason. A size is in standard deviations of the prediction."""

ROUNDING = 1e-6
"""A smaller move is arithmetic, not behaviour."""

# Verdicts

MATERIAL = 0.09
"""Rows that disagree by less than this are alike."""
NEGLIGIBLE, OF_STRONGEST = 0.03, 0.1
"""A shared effect is negligible below this size and this share of the strongest: among hundreds, each is small."""
REACH = 3 * MATERIAL
"""PD that spans this much is an effect whatever its size, since a rare value adds little to a size."""
EXPLAINED = 0.5
"""The share of the disagreement that groups must explain on rows that did not choose them."""
PER_GROUP, LARGE = 0.03, 0.3
"""Enough groups explain anything, so each after the second adds to that share, unless the disagreement is large."""
FAINT, CLEAN = 0.05, 0.8
"""A hidden effect counts from this smaller size if its groups explain this share, which noise does not."""
CANCELLED = 0.55
"""The share of the groups' movement that must cancel out in PD for `hidden`: clearly more than is left."""
DISTINCT = 0.15
"""Groups that all follow PD must differ from it by this share of its size, or PD already tells their story."""
SHARED = 1.25
"""Without groups, PD is a fair summary while the disagreement is no more than this many times its size."""
FAN_RATIO, FAN_SHARE = 1.5, 0.05
"""A fan is worth explaining when it is this many times what the link leaves, and this share of PD's size."""
STAND_IN_RATIO = 1.3
"""How many times as large another feature's disagreement must be to own a finding, so that equals both keep theirs."""

# Rules

CURVE_BINS = 8
"""Curves are averaged into so many bins, which removes a tree's jaggedness and keeps a turn."""
VALUE_BINS = 32
"""The places where a cut is first tried. It is then moved to the exact value."""
PARTNER = 0.25
"""An interaction works both ways, so a feature may explain another's disagreement if its own is this share of it."""
MOST_SPLITTERS, CORNER_SPLITTERS = 12, 6
"""How many features are tried alone, and how many in twos, whose cost grows with the square."""
MOST_GROUPS = 8
"""More could not be told apart by colour, or held in the head."""
PRICE = 0.04
"""The share of the starting variance that each further group must explain to be worth reading."""
LEAST_ROWS, LEAST_SHARE = 5, 0.01
"""The smallest group, within the half of the rows on which rules are grown. A smaller one is chance, or a person."""
SAME_WAY, DISPENSABLE = -0.3, 0.3
"""Neighbours whose curves have over this cosine are not opposed, and may merge at this share of what is explained."""
SHARP = 0.7
"""A cut is a step, and stays, if the rows nearest to it show this share of the gap between its groups."""
STRAIGHT = 0.93
"""It is only a trend if a straight line explains this share of what the feature's bins do."""
KEPT_WITHOUT_DRIVER = 2 / 3
"""A feature drives a rule if less than this share is explained without it, so that a minor cut changes no id."""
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
RARE_IN_GROUP = 0.2
"""A group with this share of the usual rate of a value really has it, whatever the holes say."""
LEAST_OVERLAP = 0.05
"""Groups that share less of a feature's range cannot be compared on real rows."""
ALE_GAP, ALE_SHARE = 0.05, 0.3
"""ALE disagrees with PD when their gap shows in a figure: over this size, and this share of the larger of them."""

# Pairs, expectations and metrics

VISIBLE, MOST_PAIRS = 0.05, 6
"""The least interaction that shows in a figure, and how many pairs are tried unasked."""
PAIR_POINTS, PAIR_FEW_VALUES = 12, 24
"""A pair's cost is the product of its sides, so a longer grid than the second is thinned to the first."""
MOST_BREAKER_GROUPS, BREAKER_SPLITTERS, BREAKERS_EXPLAIN = 4, 30, 0.2
"""Who breaks an expectation is only a pointer: a shorter rule, from more features, that may explain less."""
CALIBRATION_BINS = 10
"""Tenths, as is customary."""
RANKS_WELL = 0.6
"""A classifier whose ROC AUC is surely above this belongs to the table, even if class weights shift its chances."""
