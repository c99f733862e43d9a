"""What the headings of a long table mean, and whose figures they name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from evenhand.reading.text.labels import heading_key

_SIDE = "(?:player|character|char|deck|archetype|hero|team|fighter|unit|strategy|name|p)"
_OURS = "my|our|own|me|us|self|row|attack|attacker|attacking|offen[cs]e"
_THEIRS = (
    "col|column|opp|oppo|opponents?|opposition|opposing|enemy|enemies|their|them|other|rival|foe"
    "|villain|defen[cs]e|defender|defending|target|gegner|adversaire|oponente|avversario"
)
_VERSUS = "versus|vs|against|gegen|contre|contra"
_WIN, _LOSS = "wins?|won|winning|victory|victories", "loss|losses|loses?|lost|losing|defeats?"
_NAMES = {
    "winner": r"(?:winner|winning|victor)(?:_[a-z]+)?",
    "loser": r"(?:loser|losing|beaten|defeated)(?:_[a-z]+)?",
    "col": rf"(?:{_THEIRS}|{_VERSUS}|{_SIDE}_?[2b])(?:_(?:id|{_SIDE}))?|j",
    "row": rf"(?:{_OURS}|{_SIDE}(?:_?[1a])?)(?:_(?:id|{_SIDE}))?|i",
}
_RATE = "_?(?:rate|pct|percent|percentage|share|chance|prob|probability)"
_FIGURES = {
    "winner": r"winner|victor",
    "won": r"won|wins|win|w|games_won",
    "lost": r"lost|losses|loss|l|games_lost",
    "drawn": r"drawn|draws|draw|ties|tied|d",
    "games": r"(?:(?:n|num|number_of|total)_)?(?:games|matches)(?:_played)?|played"
    r"|(?:game_|match_)?counts?|n|times|freq|frequency",
    "result": r"result|outcome",
    "value": rf"value|payoff|score|win{_RATE}|wr|rate|evaluation|matchup|multiplier",
    "their_value": rf"(?:{_LOSS}|l){_RATE}|lr",
}
_REVERSED = {"won": "lost", "value": "their_value", "result": "their_result"}
_REVERSED |= {theirs: ours for ours, theirs in _REVERSED.items()}
# More of these may be better for either side.
_UNCLEAR = "cost|costs|taken|received|conceded|deaths|penalty|disadvantage|deficit"
_LABELS = r"id|no|nr|number|index|game|match|round|year|season|week|day|rank|seed|elo|rating|score"


def _words(heading: str) -> list[str]:
    plain = re.sub(r"['’]s\b", "", heading).replace("%", " rate ")
    return re.findall(r"[^\W\d_]+|\d+", heading_key(plain))


def _has(words: Iterable[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)


def _role(words: list[str], roles: Mapping[str, str]) -> str | None:
    return next((role for role, x in roles.items() if re.fullmatch(x, "_".join(words))), None)


def name_role(heading: str) -> str | None:
    """The role of a column of names: "winner", "loser", "row" or "col"."""
    return _role(_words(heading), _NAMES)


def figure_role(heading: str) -> str | None:
    """The role of a column of figures, if its heading names no side."""
    return _role(_words(heading), _FIGURES)


def is_label(heading: str) -> bool:
    """Whether the numbers under it identify or describe a game, and so are no count of games."""
    return not heading.strip("# ") or _has(_words(heading), _LABELS)


def is_opponent_first(first: str, second: str) -> bool:
    def opposition(heading: str) -> int:
        words, role = _words(heading), name_role(heading)
        is_theirs = role in ("col", "loser") or _has(words, f"{_THEIRS}|{_VERSUS}")
        return int(is_theirs) - int(not is_theirs and (role is not None or _has(words, _OURS)))

    return opposition(first) > opposition(second)


def unique(roles: Mapping[int, str | None]) -> dict[str, int]:
    """The column of each role that only one column claims."""
    claims = Counter(roles.values())
    return {role: j for j, role in roles.items() if role and claims[role] == 1}


def sided_role(heading: str, row: str, col: str, otherwise: str | None = None) -> str | None:
    """A figure's role as the row sees it. `row` and `col` head the two columns of names.

    "p2 wins" is "lost", and "loss rate" is "their_value". A heading that names no known figure
    has the role `otherwise`, unless it is unclear whom the figure favours.
    """
    words, rows, cols = _words(heading), set(_words(row)), set(_words(col))
    # In "win rate against opponent" the figure is not the opponent's.
    length = len(words)
    end = next((k for k, x in enumerate(words) if _has([x], f"{_VERSUS}|over|to")), length)
    words = words[:end] or words[end + 1 :]
    is_ours = any(x in rows - cols or _has([x], _OURS) for x in words[:end])
    is_theirs = any(x in cols - rows or _has([x], _THEIRS) for x in words[:end])
    rest = [x for x in words if x not in rows | cols and not _has([x], f"{_OURS}|{_THEIRS}|for|of")]
    role = _role(rest, _FIGURES)
    if role is None and otherwise and not _has(rest, _UNCLEAR):
        is_loss = _has(rest, _LOSS) and not _has(rest, _WIN)
        role = _REVERSED[otherwise] if is_loss else otherwise
    if end == length - 1 > 0 and not _has(rest, f"{_WIN}|{_LOSS}|rate|wr"):
        return None  # "Points against" may be scored or conceded.
    if role is None or (is_ours and is_theirs):
        return None
    return _REVERSED.get(role, role) if is_theirs else role


def reversed_roles(roles: Mapping[str, int]) -> dict[str, int]:
    """The same columns, as the opponent sees them."""
    other = _REVERSED | {"row": "col", "col": "row"}
    return {other.get(role, role): j for role, j in roles.items()}


def is_rate(heading: str) -> bool:
    return re.search(f"(?:{_RATE}|wr)$", "_".join(_words(heading))) is not None
