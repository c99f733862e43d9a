"""A solved duel: its chances and best mixes at any hit points, and playing it."""

from dataclasses import asdict

import numpy as np

from evenhand.app.tasks.context import Context, Json
from evenhand.jobs.duel.playing import VERDICTS, Position, Sparring
from evenhand.jobs.duel.result import DuelResult
from evenhand.problems.errors import InputError


def state(context: Context, request: Json) -> Json:
    result = _duel(context, request)
    h1, h2 = request["hp"]
    mixes = zip((result.row_moves, result.col_moves), result.strategies(h1, h2), strict=True)
    return {
        "chances": list(map(float, result.chances(h1, h2))),
        "mixes": [list(zip(moves, mix.tolist(), strict=True)) for moves, mix in mixes],
    }


def play(context: Context, request: Json) -> Json:
    """Start a fight, or play one exchange of it. The page keeps the position."""
    result = _duel(context, request)
    sparring, events, ending = Sparring(result), [], None
    position = sparring.start()
    if at := request.get("position"):
        position = Position(at["state"], tuple(at["hp"]), (at["score"][0], at["score"][1]))
        if request["move"] not in [move.place for move in sparring.moves(position)]:
            raise InputError("That move can't be played here. Choose another.")
        rng = np.random.default_rng(request["seed"])
        position, event = sparring.exchange(position, request["move"], rng)
        events.append(event)
    is_stuck = not sparring.is_over(position) and sparring.is_stuck(position)
    if is_stuck:
        events.append("Whatever you do now, nobody gets hurt.")
    if is_stuck or sparring.is_over(position):
        of_round, following = sparring.outcome(position)
        if isinstance(following, Position):
            position = following
            events.append(VERDICTS[of_round].format("round"))
        else:
            ending = following
            events.append(VERDICTS[ending].format("fight"))
    shown: Json = {"position": asdict(position), "events": events, "ending": ending}
    if ending is not None:
        return shown
    return shown | {
        "moves": [move._asdict() for move in sparring.moves(position)],
        "chance": sparring.chance_to_win(position),
        "place": sparring.place(position).strip(),
        "rounds": result.rounds,
        "opponent": "a fixed mix" if "col" in result.fixed else "the optimal opponent",
    }


def _duel(context: Context, request: Json) -> DuelResult:
    result = context.result(context.question(request))
    if not isinstance(result, DuelResult):
        raise InputError("Only a solved duel can be played.")
    return result
