"""What the headings of a long table mean, and whose figures they name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from evenhand.reading.text.labels import heading_key

_SIDE = "(?:player|character|char|deck|archetype|hero|champion|team|fighter|unit|strategy|name|p)"
STRATEGY = (
    "character|chara?|deck|archetype|hero|champion|champ|fighter|unit|strategy|faction|race|class"
    "|civ|civili[sz]ation|leader|commander|army|legend|pick|weapon|loadout|pokemon"
)
# What teams and decks are made of.
MEMBER = rf"(?:{STRATEGY}|card|agent|brawler|god|operator|species|mon|monster|troop)(?:e?s)?"
PERSON = "p|player|user|username|account|pilot|nickname|nick|tag|uid|team|entrant"
RATING = "ratings?|elo|mmr|glicko|trueskill|skill|trophies"
OURS = "my|our|own|me|us|self|row|attack|attacker|attacking|offen[cs]e"
THEIRS = (
    "col|column|opp|oppo|opponents?|opposition|opposing|enemy|enemies|their|them|other|rival|foe"
    "|villain|defen[cs]e|defender|defending|target|gegner|adversaire|oponente|avversario"
)
VERSUS = "versus|vs|against|gegen|contre|contra"
_WIN, _LOSS = "wins?|won|winning|victory|victories", "loss|losses|loses?|lost|losing|defeats?"
_WINNER = "winner|victor|sieger|gewinner|ganador|gagnant|vainqueur|vincitore|vencedor|winnaar"
_LOSER = "loser|verlierer|perdedor|perdant|perdente|verliezer|beaten|defeated|eliminated"
_POINTS = "scores?|points|pts|goals?|runs|vp|crowns|stocks"
_NAMES = {
    "winner": rf"(?:{_WINNER}|winning)(?:_[a-z]+)?|(?:w|win)_(?:{STRATEGY})",
    "loser": rf"(?:{_LOSER}|losing)(?:_[a-z]+)?|(?:l|lose|loss)_(?:{STRATEGY})",
    "col": rf"(?:{THEIRS}|{VERSUS}|{_SIDE}_?[2b])(?:_(?:id|{_SIDE}))?|j",
    "row": rf"(?:{OURS}|{_SIDE}(?:_?[1a])?)(?:_(?:id|{_SIDE}))?|i",
}
_RATE = "_?(?:rate|pct|percent|percentage|share|chance|prob|probability)"
_WHO = f"side|seat|slot|index|id|name|{PERSON}|{STRATEGY}"
_FIGURES = {
    "winner": rf"(?:game_|match_)?(?:{_WINNER})(?:_(?:{_WHO}))*|winning(?:_(?:{_WHO}))+"
    "|won_by|who_won",
    "beaten": rf"(?:game_|match_)?(?:{_LOSER})(?:_(?:{_WHO}))*|losing(?:_(?:{_WHO}))+|who_lost",
    "won": r"(?:is_|did_|game_)?(?:won|wins|win)|w|games_won|is_winner",
    "lost": r"lost|losses|loss|l|games_lost",
    "drawn": r"(?:is_|winner_)?(?:drawn|draws?|ties?|tied)|d",
    "also_drawn": r"(?:winner_)?(?:tie_)?both_?bad",
    "games": r"(?:(?:n|num|number_of|total)_)?(?:games|matches)(?:_played)?|played"
    r"|(?:game_|match_)?counts?|n|times|freq|frequency",
    "result": r"(?:game_|match_|win_|battle_)?(?:result|outcome)|res|ftr|w_l|win_loss|win_status",
    "value": rf"value|payoff|score|win{_RATE}|wr|rate|evaluation|matchup|multiplier",
    "their_value": rf"(?:{_LOSS}|l){_RATE}|lr",
}
_REVERSED = {"won": "lost", "value": "their_value", "result": "their_result"}
_REVERSED |= {theirs: ours for ours, theirs in _REVERSED.items()}
# A higher figure under these words may favour either side.
_UNCLEAR = "cost|costs|taken|received|conceded|deaths|penalty|disadvantage|deficit"
_LABELS = r"id|no|nr|number|index|game|match|round|year|season|week|day|rank|seed|elo|rating|score"
_HEADINGS_KEPT = 4096  # Each guess asks about every heading again.
_compiled = lru_cache(maxsize=_HEADINGS_KEPT)(re.compile)


def words_of(heading: str) -> list[str]:
    return list(_words_of(heading))


@lru_cache(maxsize=_HEADINGS_KEPT)
def _words_of(heading: str) -> tuple[str, ...]:
    plain = re.sub(r"['’]s\b", "", heading).replace("%", " rate ")
    plain = re.sub(r"(?<=[a-z])(?=[AB](?![A-Za-z]))", " ", plain)  # As in deckA.
    plain = re.sub(
        r"(?<=[a-z])(?=[A-Z]{2})|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", plain
    )  # redADCPick
    words = re.findall(r"[^\W\d_]+|\d+", heading_key(plain))
    return tuple("away" if word in ("visitor", "visiting") else word for word in words)


def has_word(words: Iterable[str], pattern: str) -> bool:
    return any(map(_compiled(pattern).fullmatch, words))


def _role(words: list[str], roles: Mapping[str, str]) -> str | None:
    return next((role for role, x in roles.items() if re.fullmatch(x, "_".join(words))), None)


@lru_cache(maxsize=_HEADINGS_KEPT)
def name_role(heading: str) -> str | None:
    """The role of a column of names: "winner", "loser", "row" or "col"."""
    return _role(words_of(heading), _NAMES)


@lru_cache(maxsize=_HEADINGS_KEPT)
def figure_role(heading: str) -> str | None:
    """The role of a column of figures, if its heading names no side."""
    return _role(words_of(heading), _FIGURES)


def is_all_games(heading: str) -> bool:
    """Whether it counts all the games, given that it stands beside a column of wins."""
    return "_".join(words_of(heading)) in ("total", "totals", "all", "out_of", "samples", "battles")


def is_ban(heading: str) -> bool:
    return has_word(words_of(heading), "bans?|banned|veto|vetoes|vetoed|bench|benched|sideboard")


def is_patch(heading: str) -> bool:
    pattern = r"(?:game_|client_)?(?:patch|version|build)(?:_(?:id|no|number|version))?"
    return re.fullmatch(pattern, "_".join(words_of(heading))) is not None


def is_label(heading: str) -> bool:
    """Whether the numbers under it identify or describe a game, and so are no count of games."""
    return not heading.strip("# ") or has_word(words_of(heading), _LABELS)


def is_opponent_first(first: str, second: str) -> bool:
    def opposition(heading: str) -> int:
        words, role = words_of(heading), name_role(heading)
        is_theirs = role in ("col", "loser") or has_word(words, f"{THEIRS}|{VERSUS}")
        return int(is_theirs) - int(not is_theirs and (role is not None or has_word(words, OURS)))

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
    words, rows, cols = words_of(heading), set(words_of(row)), set(words_of(col))
    # In "win rate against opponent" the figure is not the opponent's.
    length = len(words)
    end = next((k for k, x in enumerate(words) if has_word([x], f"{VERSUS}|over|to")), length)
    words = words[:end] or words[end + 1 :]
    if len(words) > 1 and len(words[0]) == 1:  # The b of bResult may be the blue of blueTeam.
        whole = [x for x in rows ^ cols if x[0] == words[0]]
        words = [*whole, *words[1:]] if len(whole) == 1 else words
    is_ours = any(x in rows - cols or has_word([x], OURS) for x in words[:end])
    is_theirs = any(x in cols - rows or has_word([x], THEIRS) for x in words[:end])
    fillers = f"{OURS}|{THEIRS}|for|of|p|player|team"
    rest = [x for x in words if x not in rows | cols and not has_word([x], fillers)]
    role = _role(rest, _FIGURES) or _role(words, {"winner": _FIGURES["winner"]})
    if role in ("winner", "beaten") and (is_ours or is_theirs):
        role = "won" if role == "winner" else "lost"  # "winner_a" says whether that side won.
    if role is None and otherwise and not has_word(rest, _UNCLEAR):
        is_loss = has_word(rest, _LOSS) and not has_word(rest, _WIN)
        role = _REVERSED[otherwise] if is_loss else otherwise
    if end == length - 1 > 0 and not has_word(rest, f"{_WIN}|{_LOSS}|rate|wr"):
        return None  # "Points against" may be scored or conceded.
    if role is None or (is_ours and is_theirs):
        return None
    return _REVERSED.get(role, role) if is_theirs else role


def points_role(heading: str, row: str, col: str) -> str | None:
    """The role of such a column as "home score": "won" if it is the row's, or else "lost"."""
    words = words_of(heading)
    if not has_word(words, _POINTS):
        return None
    role = sided_role(" ".join("wins" if has_word([x], _POINTS) else x for x in words), row, col)
    return role if role in ("won", "lost") else None


def has_draws_second(heading: str) -> bool:
    """Whether it says that records such as 5-1-2 are wins, draws and losses."""
    pattern = rf"\b(?:w|{_WIN}) (?:d|t|draws?|drawn|ties?) (?:l|{_LOSS})\b|\bw[dt]l\b"
    return re.search(pattern, " ".join(words_of(heading))) is not None


def reversed_roles(roles: Mapping[str, int]) -> dict[str, int]:
    """The same columns, as the opponent sees them."""
    other = _REVERSED | {"row": "col", "col": "row"}
    return {other.get(role, role): j for role, j in roles.items()}


def is_rate(heading: str) -> bool:
    return re.search(f"(?:{_RATE}|wr)$", "_".join(words_of(heading))) is not None


def is_payoff(heading: str) -> bool:
    """Whether it heads a matchup's value, and could not be one game's score."""
    return figure_role(heading) == "value" and not has_word(words_of(heading), "score")


def names_a_person(heading: str) -> bool:
    """Whether a column of names may hold players, as "p1" and "winner_name" may."""
    words = words_of(heading)
    return has_word(words, f"{PERSON}|name|winner|victor") and not has_word(words, STRATEGY)
