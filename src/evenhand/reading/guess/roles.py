"""Which column of a long table holds what, as far as its header tells."""

from itertools import combinations

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.long.headings import Roles
from evenhand.reading.long.outcomes import cell_key, is_outcome
from evenhand.reading.long.sides import BY_RESULT, SEATS, Pair, beside, find_pairs
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import (
    figure_role,
    is_all_games,
    is_ban,
    is_opponent_first,
    is_payoff,
    is_rate,
    name_role,
    names_a_person,
    points_role,
    reversed_roles,
    sided_role,
    unique,
    words_of,
)

_ENDINGS = ("method", "finish", "ending", "decision", "termination")
_HIGHEST_RATE = 100
_LEAST_NUMBERED = 6  # Fewer counts may well rise by 1.
_LEAST_TIME = 1e9  # Unix time since 2001.

# The roles that make each kind of long table, and those that it may have besides.
_KINDS = (
    (("row", "col", "won", "lost"), ("drawn", "also_drawn", "games", "winner", "result")),
    (("row", "col", "won", "games"), ("drawn",)),
    (("row", "col", "value"), ("games",)),
    (("row", "col", "result"), ("games",)),
    (("row", "col", "winner"), ("games",)),
    (("row", "col", "beaten"), ("games",)),
)


def by_headings(header: list[str], body: Cells, options: Options) -> Roles:
    """The roles of one kind of table, or none. `body` is the lines below the header."""
    for first, second, by_result in _sides(header, body):
        if by_result:
            return _with_winner_first(header, first, second, body, options)
        if roles := with_figures(header, first, second, body, options):
            if _is_told_from_the_left(header, first, second, roles, body):
                return with_figures(header, second, first, body, options) or roles
            return roles
    return {}


def _is_told_from_the_left(
    header: list[str], first: int, second: int, roles: Roles, body: Cells
) -> bool:
    """Whether the figures are those of `second`, since the file lists that side before `first`.

    Red or away may be listed first. Only numbers, the word opponent and chess's 1-0 overrule that.
    """
    if first < second or roles.keys().isdisjoint(("value", "result", "won")):
        return False
    results = set(map(cell_key, body.text[:, roles["result"]])) if "result" in roles else set()
    is_chess = "white" in words_of(header[first]) and not results.isdisjoint(("1-0", "0-1"))
    return not (is_chess or is_opponent_first(header[second], header[first]))


def _sides(header: list[str], body: Cells) -> list[tuple[int, int, bool]]:
    """The pairs of columns that may name the strategies, likeliest first, and if the first won."""
    claims = {j: role for j, cell in enumerate(header) if (role := name_role(cell))}
    # Of winner_name and winner_rank, the column that holds words has the names.
    names = unique(claims) | unique({j: x for j, x in claims.items() if body.words[:, j].any()})
    pairs = [pair for pair in find_pairs(header) if not is_ban(header[pair.first])]
    if sum(map(str.isdecimal, header)) > 2:  # Then 1 and 2 are two ids of many, and no sides.
        pairs = [pair for pair in pairs if not header[pair.first].isdecimal()]
    chosen = [pair for pair in pairs if pair.holds_strategies]
    if not chosen:  # Of p1 and p1_id, and of winner and winner_player, the first has them.
        words = {j: words_of(header[j]) for j in claims}
        bare = unique({j: x for j, x in claims.items() if len(words[j]) == 1})
        names = bare | unique({j: x for j, x in claims.items() if "id" not in words[j]}) | names
    roles = [pair for pair in (("winner", "loser"), ("row", "col")) if names.keys() >= {*pair}]
    named = [(names[one], names[other], one == "winner") for one, other in roles]
    if chosen and (not named or any(names_a_person(header[j]) for j in named[0][:2])):
        named = []  # They are the players of those strategies.
    elif not chosen and not named:
        chosen = [x for x in pairs if x.marks in SEATS and not x.holds_figures]
        # Numbers under an unknown heading, such as shots or seeds, don't displace the teams.
        worded = [x for x in chosen if not x.holds_players and body.words[:, x.first].any()]
        chosen = worded or [x for x in chosen if x.holds_players] or chosen
    found = named + [(*x.columns, x.marks == BY_RESULT) for x in _only_pair(chosen, body)]
    if found and names_a_person(header[found[0][0]]):
        picks = [x for x in pairs if x.marks in SEATS and _are_picks(x, found[0][:2], header, body)]
        if picks:
            found.insert(0, (*picks[0].columns, False))
    return found


def _are_picks(pair: Pair, players: tuple[int, int], header: list[str], body: Cells) -> bool:
    """Whether a pair such as `a` and `b` has what the players chose, which are fewer than they."""

    def names(*columns: int) -> set[str]:
        return set(body.text[:, columns][body.words[:, columns]].tolist())

    picks = names(*pair.columns)
    winners = names(*(j for j, x in enumerate(header) if figure_role(x) in ("winner", "result")))
    if pair.holds_players:
        are_named = not pair.stem and "player" not in words_of(header[pair.first])
    else:
        are_named = 2 * len(winners & picks) > len(winners)
    return are_named and 1 < len(picks) < len(names(*players))


def _only_pair(pairs: list[Pair], body: Cells) -> list[Pair]:
    """Prefer names (deck1) to ids (deck1_id). Return [] if, say, deck1 and hero1 both remain."""
    pairs = [pair for pair in pairs if body.words[:, pair.first].any()] or pairs
    if len({pair.stem for pair in pairs}) > 1:
        return []
    return pairs[:1]


def with_figures(
    header: list[str], row: int, col: int, body: Cells, options: Options, value: int | None = None
) -> Roles:
    """The roles of one kind of table, or none. Column `value` may have any heading."""
    claims = {
        j: sided_role(cell, header[row], header[col], "value" if j == value else None)
        for j, cell in enumerate(header)
        if j not in (row, col) and not _is_no_rate(cell, body.numbers[:, j])
    }
    roles = unique(claims) | {"row": row, "col": col}
    roles |= _by_elimination(header, roles, claims)
    if winners := [j for j, role in claims.items() if role == "winner"]:
        roles["winner"] = winners[0]  # "winner" and "winner_deck" say the same.
    if "value" in roles and _is_one_games_score(header, roles):
        del roles["value"]
        roles.pop("their_value", None)
    if roles.keys() >= {"winner", "result"} and _tells_how_it_ended(body, roles["result"]):
        del roles["result"]
    points = unique({j: points_role(header[j], header[row], header[col]) for j in claims})
    as_points = {"row": row, "col": col} | points if len(points) == 2 else {}
    has_payoffs = roles.get("value") not in points.values() or not _pairs_recur(body, row, col)
    if as_points and (options.cells == "points" or not has_payoffs):
        return as_points
    views = roles, reversed_roles(roles)
    for needed, optional in _KINDS:
        for view in views:
            if view.keys() >= set(needed):
                return {role: view[role] for role in (*needed, *optional) if role in view}
    for view in views:
        if "won" in view and (options.cells == "wins" or _are_yes_or_no(header, body, view["won"])):
            kept = {role: view[role] for role in ("row", "col", "drawn") if role in view}
            return kept | {"result": view["won"]}
    return as_points


def _is_no_rate(heading: str, numbers: Floats) -> bool:
    """Whether a heading such as wr is over numbers that no win rate could be, as ratings are."""
    is_named = is_rate(heading) or figure_role(heading) == "their_value"
    return is_named and bool(np.nanmedian([*numbers, 0]) > _HIGHEST_RATE)


def _by_elimination(header: list[str], roles: Roles, claims: dict[int, str | None]) -> Roles:
    """The roles of headings that could mean other things too, where nothing else has that role."""
    spare = {j: header[j] for j, role in claims.items() if role is None}
    if "won" in roles and roles.keys().isdisjoint(("lost", "games")):
        return unique({j: "games" for j, heading in spare.items() if is_all_games(heading)})
    if any(claims.values()):
        return {}
    sides = header[roles["row"]], header[roles["col"]]
    rates = {j: x for j, x in spare.items() if is_rate(x) and "win" in words_of(x)}
    return unique({j: sided_role(heading, *sides, "value") for j, heading in rates.items()})


def _pairs_recur(body: Cells, row: int, col: int) -> bool:
    pairs = body.text[:, [row, col]].tolist()
    return len(set(map(tuple, pairs))) < len(pairs)


def _tells_how_it_ended(body: Cells, j: int) -> bool:
    """Whether a column of results holds such words as "knockout", and not who won."""
    words = body.text[:, j][body.words[:, j]].tolist()
    return 2 * sum(not is_outcome(word) for word in words) > int(body.filled[:, j].sum())


def without_false_count(roles: Roles, body: Cells) -> Roles:
    """Drop the role "games" if its column only numbers the lines, or holds times."""
    if "games" not in roles or roles.keys() & {"won", "value"}:
        return roles
    j = roles["games"]
    numbers = body.numbers[:, j][~np.isnan(body.numbers[:, j])]
    is_time = np.equal(body.kinds[:, j], Kind.DATE).any() or min(numbers, default=0) >= _LEAST_TIME
    steps = np.diff(numbers)
    has_enough = len(numbers) >= _LEAST_NUMBERED
    is_numbering = has_enough and max(np.mean(steps == 1), np.mean(steps == -1)) > 0.8
    return {x: k for x, k in roles.items() if x != "games"} if is_time or is_numbering else roles


def _is_one_games_score(header: list[str], roles: Roles) -> bool:
    """Whether the value is one game's score, as it is beside a result or the opponent's score."""
    heading = header[roles["value"]]
    if is_rate(heading):
        return False
    is_half = "their_value" in roles and not figure_role(heading)
    return is_half or "result" in roles or ("winner" in roles and not is_payoff(heading))


def _are_yes_or_no(header: list[str], body: Cells, j: int) -> bool:
    is_binary = np.isin(body.numbers[:, j][body.values[:, j]], (0, 0.5, 1)).all()
    words = set(body.text[:, j][body.words[:, j]].tolist())
    words -= {header[j]}  # Files that were joined repeat their header.
    is_worded = all(is_outcome(word) or figure_role(word) for word in words)
    return bool(is_binary and body.filled[:, j].any()) and is_worded


def _with_winner_first(
    header: list[str], winner: int, loser: int, body: Cells, options: Options
) -> Roles:
    """The roles in a log of winners and losers.

    Unless figures say otherwise, the winner takes every game of its line.
    """
    roles = with_figures(header, winner, loser, body, options)
    is_points = "won" in roles and points_role(header[roles["won"]], header[winner], header[loser])
    if ("won" in roles and not is_points) or ("value" in roles and is_rate(header[roles["value"]])):
        return {role: j for role, j in roles.items() if role not in ("winner", "result")}
    others = {j: x for j, x in enumerate(header) if j not in (winner, loser)}
    endings = unique({j: "result" for j, x in others.items() if " ".join(words_of(x)) in _ENDINGS})
    figures = endings | unique({j: figure_role(x) for j, x in others.items()})
    roles = {"winner": winner, "loser": loser}
    if (count := figures.get("games", figures.get("won"))) is not None:
        roles["games"] = count
        _check_no_split(header, roles, body)
    return roles | {role: figures[role] for role in ("drawn", "result") if role in figures}


def _check_no_split(header: list[str], roles: Roles, body: Cells) -> None:
    """Raise if two columns add up to the games, since the winner then did not win them all."""
    games = body.numbers[:, roles["games"]]
    others = [j for j in range(len(header)) if j not in roles.values() and body.values[:, j].any()]
    for j, k in combinations(others, 2):
        won, lost = body.numbers[:, j], body.numbers[:, k]
        if (won + lost == games)[~np.isnan(games)].all() and (won * lost > 0).any():
            j, k = (j, k) if np.nansum(won) >= np.nansum(lost) else (k, j)
            headings = [header[x] for x in (roles["winner"], roles["loser"], j, k)]
            raise InputError(
                f"{shorten(header[j])} and {shorten(header[k])} add up to "
                f"{shorten(header[roles['games']])}, so the losers seem to have won some of those "
                f"games. If so, give {option('columns', headings)}."
            )


def with_players(roles: Roles, header: list[str], body: Cells, members: set[int]) -> Roles:
    """Add the two columns among which the winner is found, if those are not the strategies."""
    place = next((roles[x] for x in ("winner", "beaten", "result", "value") if x in roles), None)
    if place is None or "row" not in roles or ("value" in roles and body.values[:, place].any()):
        return roles

    def keys(j: int) -> list[str]:
        return list(map(cell_key, body.text[:100, j].tolist()))

    winners, sides = np.array(keys(place), object), (roles["row"], roles["col"])
    others = [j for j in range(len(header)) if j not in roles.values() and j not in members]
    wins = {j: (np.array(keys(j), object) == winners) & (winners != "") for j in (*sides, *others)}
    paired = [x.columns for x in find_pairs(header) if not x.holds_figures]
    worded = combinations([j for j in others if body.words[:, j].any() and wins[j].any()], 2)
    # Scores and ranks can equal a winner of 1 or 2 by chance, so numbers must be headed as players.
    players = {x.columns for x in find_pairs(header) if x.holds_players}
    pairs = [x for x in (*paired, *worded) if x in players or body.words[:, x[0]].any()]
    pairs = [sides, *(pair for pair in pairs if set(pair) <= set(others))]
    best = max(pairs, key=lambda pair: (wins[pair[0]] | wins[pair[1]]).sum())
    if best == sides:
        return roles
    first, second = sorted(best, reverse=sides[0] > sides[1])
    first, second = beside(header, sides, (first, second))
    return roles | {"row_player": first, "col_player": second}
