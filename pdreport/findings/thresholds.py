"""Every threshold behind a conclusion, with its reason. A size is in standard deviations of the prediction."""

# Shares. Whatever a share is of, it is held against one of these.

TRACE = 0.01
"""Next to nothing."""
FEW = 0.05
"""Too few to describe the others by."""
SLIGHT = 0.1
"""Can be left out of an account without changing it."""
MINOR = 0.3
"""Clearly the lesser part."""
HALF = 0.5
MOST = 0.8
"""Stands for the whole."""

# Sizes

ROUNDING = 1e-6
"""A smaller move is arithmetic, not behaviour."""
FAINT = 0.05
"""The least that shows in a figure."""
MATERIAL = 0.09
"""From here a disagreement is worth an account of who."""
PLAIN = 0.125
"""From here it needs no clean rule to count."""
SMALL = 0.2
"""A row is hardly moved by less than this."""
SMALL_POINTS = 0.05
"""Nor is a chance by more than this, however widely chances spread."""

# Verdicts

NEARLY_ALL = 0.96
"""The rows that a small effect hardly moves. It is over the 19 in 20 that is claimed, to hold in any sample."""
CANCELLED = 0.55
"""The share of rows' movement that cancels out in PD when they go both ways: clearly more than is left."""
DWARFS = 6
"""What is this many times smaller than another thing is lost beside it."""
SAME_MULTIPLIER = 3
"""Multipliers of the odds are about the same within this factor."""
MORE_ROWS = 4
"""A verdict near a line is taken on this many times the rows."""

# Rules

PRICE = 0.04
"""The share of the disagreement that each further group must explain to be worth reading."""
STRONG = 0.7
"""From this correlation, one thing explains half of another's variance."""
STRAIGHT = 0.93
"""Steps are only a trend if a straight line explains this share of what they do."""
CUT_PRICE, SPOT_GAIN = 4, 1.15
"""What each cut adds to a weak spot's squared standard errors, and the factor that each feature must bring."""

# Evidence

BY_CHANCE = 0.02
"""How often any of many tries, such as all the bands of a report, may show what is not there."""
LEAST_ROWS = 5
"""A smaller group is chance, or a person."""
EXPECTED_ROWS = 12
"""So many rows are not all missing from one place by chance."""
ENOUGH_ROWS = 30
"""With fewer rows, a mean or a rate could be anywhere."""

# How finely things are cut, and how many are tried or told

CURVE_BINS = 8
"""Curves are averaged into so many bins, which removes a tree's jaggedness and keeps a turn."""
VALUE_BINS = 32
"""The places where a cut is first tried. It is then moved to the exact value."""
FEW_VALUES = 24
"""Up to so many values each stand for themselves, as hours do. Among more, a single one is not typical."""
BANDS = 10
"""Outcomes are shown in tenths, as is customary."""
MOST_SCREENED, MOST_SPLITTERS, CORNER_SPLITTERS = 100, 12, 6
"""How many features get a first look, how many a close one, and how many are tried in twos."""
MOST_GROUPS = 8
"""More could not be told apart by colour."""
SHORT_RULE = 4
"""The groups of a rule that is only a pointer, and those that a figure can name."""
MOST_NAMED = 3
"""The features that a list, or a weak spot, can name."""
MOST_TOLD = 5
"""The findings or weak spots that a page can tell."""
DRAWN_CURVES = 50
"""Enough to show the spread, and few enough to see each."""
SEGMENT_ROWS, MOST_EXTRA_ROWS = 100, 2000
"""Rows are added until each `--group-by` group has so many curves, up to the second number for one column."""


def small_move(sd: float, probability: bool) -> float:
    """In the output's units."""
    return min(SMALL * sd, SMALL_POINTS) if probability else SMALL * sd


def worth_telling(sd: float, probability: bool) -> float:
    """The least difference between two means that is. Any less is reported as small."""
    return HALF * small_move(sd, probability)
