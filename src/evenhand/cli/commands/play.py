"""The command that plays a duel in the terminal."""

import sys
from itertools import count
from typing import Annotated, Any

import numpy as np
import typer

import evenhand as eh
from evenhand.cli.output import print_notes, working
from evenhand.jobs.duel.options import Carry, ColMix, DrawValue, Have, HitPoints, Start
from evenhand.jobs.duel.playing import VERDICTS, Move, Position, Sparring
from evenhand.jobs.inputs.fights import DUEL, load_duel
from evenhand.jobs.options import whole
from evenhand.jobs.statement import Group
from evenhand.problems.duel.fight import DRAW, LOSS, WIN
from evenhand.problems.messages import printable
from evenhand.problems.numeric import whole_number

_BAR_WIDTH = 20


def _load_duel(**given: Any) -> eh.Duel:
    if given.get("moves") == "-":
        raise eh.InputError("Your moves come from standard input, so give the table as a file.")
    return load_duel(**given)


def play(
    duel: Annotated[eh.Duel, Group(DUEL, _load_duel)],
    hp: HitPoints = (6, 6),
    col_mix: ColMix = None,
    rounds: Annotated[int, whole("N", "How many rounds to play. Default: 3.")] = 3,
    first_to: Annotated[
        int | None, whole("WINS", "Instead of `rounds`: play one fight, to this many wins.")
    ] = None,
    have: Have = None,
    situation: Start = None,
    carry: Carry = None,
    draw_value: DrawValue = 0.5,
    seed: Annotated[int | None, whole("N", "Makes the fight repeatable.")] = None,
) -> None:
    """Fight as the row fighter, against an optimal opponent or a fixed mix. Default hp: 6 6."""
    if carry and (first_to or 1) == 1:
        raise eh.InputError("--carry needs a fight of several rounds. Give --first-to too.")
    rounds, rng = whole_number(rounds, "--rounds", least=1), np.random.default_rng(seed)
    with working("Solving"):
        solved = eh.solve_duel(
            duel,
            hp,
            draw_value=draw_value,
            situation=situation,
            have=have,
            rounds=1 if first_to is None else first_to,
            carry=carry,
            col_mix=col_mix,
            samples=0,
        )
    print_notes(duel.notes)
    sparring, tally = Sparring(solved), [0, 0, 0]
    opponent = "a fixed mix" if col_mix else "an optimal opponent"
    unit = "fight" if first_to else "round"
    _say(f"You face {opponent}. With best play you win {solved.win:.1%} of {unit}s.")
    _say("Type a move or its number, ? for advice, or q to quit.")
    start = sparring.start()
    for number in count(1) if first_to else range(1, rounds + 1):
        _say("", f"Round {number}" if first_to else f"Round {number} of {rounds}")
        if (end := _play_round(sparring, start, rng)) is None:
            break
        ending, following = sparring.outcome(end)
        tally[ending] += 1
        _say(f"{VERDICTS[ending].format('round')} Score: {_score(tally)}.")
        if isinstance(following, Position):
            start = following
        elif first_to:
            _say(VERDICTS[following].format("fight"))
            break
    _say("", f"Final score: {_score(tally)}.")


def _play_round(
    sparring: Sparring, position: Position, rng: np.random.Generator
) -> Position | None:
    """Return where the round ends or is stuck, or None if the player quits."""
    _show_bars(sparring, position)
    while not sparring.is_over(position):
        if place := sparring.place(position):
            _say(f"You are{place}.")
        if sparring.is_stuck(position):
            _say("Whatever you do now, nobody gets hurt.")
            break
        if (move := _ask(sparring, position)) is None:
            return None
        position, events = sparring.exchange(position, move.place, rng)
        _say(events)
        _show_bars(sparring, position)
    return position


def _ask(sparring: Sparring, position: Position) -> Move | None:
    moves = sparring.moves(position)
    prompt = "  ".join(f"{number} {move.name}" for number, move in enumerate(moves, 1))
    while True:
        typer.echo(f"{printable(prompt)} > ", nl=False)
        line = sys.stdin.readline()
        if not line or not sys.stdin.isatty():  # A terminal shows the typed line by itself.
            _say(line.strip())
        answer = line.strip().casefold()
        exact = [move for move in moves if answer == move.name.casefold()]
        if not line or (not exact and answer in ("q", "quit")):
            return None
        numbered = [move for number, move in enumerate(moves, 1) if answer == str(number)]
        begun = [move for move in moves if move.name.casefold().startswith(answer)]
        if len(meant := exact or numbered or begun) == 1:
            return meant[0]
        _say(_advice(sparring, position) if answer == "?" else "Type one of the moves, ? or q.")


def _advice(sparring: Sparring, position: Position) -> str:
    used = [move for move in sparring.moves(position) if move.best_rate > 0]
    rates = ", ".join(f"{move.name} {move.best_rate:.0%}" for move in used)
    return f"Best play is {rates}. It wins {sparring.chance_to_win(position):.1%} from here."


def _show_bars(sparring: Sparring, position: Position) -> None:
    for name, left, full in zip(("You", "Opponent"), position.hp, sparring.fight.hp, strict=True):
        filled = -(-_BAR_WIDTH * left // full)
        bar = typer.style("#" * filled, fg="green" if 3 * left > full else "red")
        typer.echo(f"{name:<8} [{bar}{'.' * (_BAR_WIDTH - filled)}] {left}/{full}")


def _score(tally: list[int]) -> str:
    drawn = f", drawn {tally[DRAW]}" if tally[DRAW] else ""
    return f"you {tally[WIN]}, opponent {tally[LOSS]}{drawn}"


def _say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))
