"""Telling a column of people's names from its levels alone."""

import re
import unicodedata
from collections.abc import Sequence

_LEAST_SHARE, _LEAST_LEVELS = 0.15, 2
"""Of the levels that must look like a name. A list of places has a few that do, and one of people has many."""

# Names that are also everyday words, colours or well-known places are left out.
_FAMILY = """
    smith johnson williams jones miller davis davies wilson anderson taylor thomas moore martin thompson harris clark
    lewis robinson walker allen wright scott adams nelson campbell mitchell roberts carter phillips evans turner parker
    edwards collins stewart morris murphy rogers morgan cooper peterson kelly richardson watson bennett hughes sullivan
    garcia rodriguez martinez hernandez lopez gonzalez perez sanchez ramirez torres flores gomez diaz fernandez ruiz
    silva santos oliveira souza pereira ferreira rossi russo esposito bianchi ricci dubois durand bernard moreau laurent
    muller mueller schmidt schneider fischer weber meyer wagner becker schulz hoffmann jansen visser bakker hansen
    jensen nielsen andersen olsen andersson johansson karlsson nilsson larsson nowak kowalski novak ivanov smirnov
    petrov yilmaz kaya demir cohen khan ahmed ali hassan hussain singh kumar patel sharma gupta shah devi wang zhang liu
    chen yang huang zhao zhou wong chan kim lee choi jung nguyen tran pham sato takahashi tanaka watanabe okafor
"""
_GIVEN = """
    james john robert michael william david richard joseph charles christopher daniel matthew anthony donald steven
    stephen paul andrew joshua kenneth kevin brian george edward jason ryan jacob eric jonathan peter samuel henry harry
    oliver liam noah tom bob dave mike chris mary patricia jennifer linda elizabeth barbara susan jessica sarah karen
    lisa nancy margaret sandra ashley emily michelle amanda melissa rebecca laura amy emma olivia sophia sophie hannah
    anna anne ann alice jane julia helen rachel maria ana carmen jose juan carlos luis miguel pedro joao jean pierre
    marie hans klaus stefan andreas giuseppe giovanni marco ivan olga elena mohamed mohammed muhammad ahmad omar fatima
    aisha priya rahul amit raj wei yuki hiroshi
"""
_NAMES = frozenset((_FAMILY + _GIVEN).split())
_PLACE = re.compile(r"(?i)(san|sant[ao]|s[aã]o|st|saint|fort|ft|port|lake|mount|l[ao]s|new|north|south|east|west)\b")
"""After one of these, a name is a place's."""
_FORM = re.compile(
    r"""\b(Mr|Mrs|Ms|Miss|Mx|Dr|Prof|Herr|Frau|Mme|Sr|Sra)\.?\ [A-ZÀ-Þ][^\W\d]  # a title before a name
    | ^([A-Z]\.\ ?){1,2}[A-ZÀ-Þ][a-zß-ÿ]{2,}$  # initials
    | ^[김박윤][가-힣]{2}$(?<![시군구동읍면도])  # a Korean surname that begins few other words, but no district
    | ^[王李张張刘劉陈陳杨楊赵趙][一-鿿]{1,2}$ | ^(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤)
    """,
    re.VERBOSE,
)


def are_names(levels: Sequence[str]) -> bool:
    return sum(map(_is_name, levels)) >= max(_LEAST_LEVELS, _LEAST_SHARE * len(levels))


def _is_name(level: str) -> bool:
    unaccented = unicodedata.normalize("NFKD", level).encode("ascii", "ignore").decode()
    words = re.findall("[a-z]+", unaccented.lower())
    return bool(_NAMES.intersection(words) and not _PLACE.match(level)) or bool(_FORM.search(level))
