"""The command that plays a duel in the terminal."""

import sys
from dataclasses import dataclass
from itertools import compress, count
from typing import Annotated, Any

import numpy as np
import typer

import evenhand as eh
from evenhand.cli.output import print_notes, working
from evenhand.jobs.duel.options import Carry, ColMix, DrawValue, Have, HitPoints, Start
from evenhand.jobs.inputs.fights import DUEL, load_duel
from evenhand.jobs.options import whole
from evenhand.jobs.statement import Group
from evenhand.problems.duel.fight import DRAW, LOSS, WIN, Fight, Score
from evenhand.problems.duel.modes import Menu
from evenhand.problems.messages import printable
from evenhand.problems.numeric import Floats, Ints, whole_number
from evenhand.solvers.duel.solution import RoundSolution

_BAR_WIDTH = 20
_VERDICTS = ("You win the {}.", "A draw.", "You lose the {}.")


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
    fight, tally = solved._solution.fight, [0, 0, 0]
    opponent = "a fixed mix" if col_mix else "an optimal opponent"
    unit = "fight" if first_to else "round"
    _say(f"You face {opponent}. With best play you win {solved.win:.1%} of {unit}s.")
    _say("Type a move or its number, ? for advice, or q to quit.")
    score: Score = (0, 0)
    mode = fight.start_mode
    for number in count(1) if first_to else range(1, rounds + 1):
        _say("", f"Round {number}" if first_to else f"Round {number} of {rounds}")
        if (state := _Round(fight, solved._solution.rounds[score], rng).play(mode)) is None:
            break
        ending = int(fight.endings(np.array(state)))
        following = DRAW if ending < 0 else fight.following(score, ending)
        ending = DRAW if ending < 0 else ending
        tally[ending] += 1
        _say(f"{_VERDICTS[ending].format('round')} Score: {_score(tally)}.")
        if not isinstance(following, int):
            score, mode = following, int(fight.restarts[state % len(fight.modes)])
        elif first_to:
            _say(_VERDICTS[following].format("fight"))
            break
    _say("", f"Final score: {_score(tally)}.")


@dataclass(frozen=True)
class _Round:
    fight: Fight
    solved: RoundSolution
    rng: np.random.Generator

    def play(self, mode: int) -> int | None:
        """The state in which the round ends or is stuck, or None if the player quits."""
        fight, hp = self.fight, np.array(self.fight.hp)
        state = int(fight.at_full_hp(mode))
        self._show_bars(hp)
        while fight.endings(np.array(state)) < 0:
            menu, here = fight.menu(state % len(fight.modes)), np.array([state])
            table, after = menu.situation, fight.after(menu, here)[:, 0]
            best, reply = (self.solved.rates(menu, side, here)[:, 0] for side in (0, 1))
            if place := fight.modes.in_words(state % len(fight.modes)):
                _say(f"You are{place}.")
            if self._is_stuck(state):
                _say("Whatever you do now, nobody gets hurt.")
                break
            if (i := self._ask(menu, best, state)) is None:
                return None
            j = self.rng.choice(len(reply), p=reply)
            effect = self.rng.choice(len(after), p=table.probabilities[i, j])
            left = np.clip(hp - table.damages[effect], 0, fight.hp)
            words = _in_words(*np.where(left > 0, hp - left, table.damages[effect]).tolist())
            _say(f"{table.row_moves[i]} against {table.col_moves[j]}: {words}.")
            state, hp = int(after[effect]), left
            self._show_bars(hp)
        return state

    def _is_stuck(self, state: int) -> bool:
        """Whether no play of the player's ends the round against this opponent."""
        seen, waiting = {state}, [state]
        while waiting:
            here = np.array([waiting.pop()])
            menu = self.fight.menu(here[0] % len(self.fight.modes))
            chances = self.solved.rates(menu, 1, here)[:, 0] @ menu.situation.probabilities
            after = self.fight.after(menu, here)[chances[menu.legal[0]].any(axis=0), 0]
            if (after // len(self.fight.modes) != state // len(self.fight.modes)).any():
                return False
            waiting += set(after.tolist()) - seen
            seen.update(waiting)
        return True

    def _ask(self, menu: Menu, best: Floats, state: int) -> int | None:
        places = np.flatnonzero(menu.legal[0]).tolist()
        moves = list(compress(menu.situation.row_moves, menu.legal[0]))
        prompt = "  ".join(f"{number} {move}" for number, move in enumerate(moves, 1))
        while True:
            typer.echo(f"{printable(prompt)} > ", nl=False)
            line = sys.stdin.readline()
            if not line or not sys.stdin.isatty():  # A terminal shows the typed line by itself.
                _say(line.strip())
            answer = line.strip().casefold()
            exact = [i for i, move in enumerate(moves) if answer == move.casefold()]
            if not line or (not exact and answer in ("q", "quit")):
                return None
            numbered = [i for i in range(len(moves)) if answer == str(i + 1)]
            begun = [i for i, move in enumerate(moves) if move.casefold().startswith(answer)]
            if len(meant := exact or numbered or begun) == 1:
                return int(places[meant[0]])
            advice = self._advice(menu, best, state)
            _say(advice if answer == "?" else "Type one of the moves, ? or q.")

    def _advice(self, menu: Menu, best: Floats, state: int) -> str:
        mix = zip(menu.situation.row_moves, best, strict=True)
        shares = ", ".join(f"{move} {share:.0%}" for move, share in mix if share > 0)
        return f"Best play is {shares}. It wins {self.solved.chances[WIN, state]:.1%} from here."

    def _show_bars(self, hp: Ints) -> None:
        for name, left, full in zip(("You", "Opponent"), hp.tolist(), self.fight.hp, strict=True):
            filled = -(-_BAR_WIDTH * left // full)
            bar = typer.style("#" * filled, fg="green" if 3 * left > full else "red")
            typer.echo(f"{name:<8} [{bar}{'.' * (_BAR_WIDTH - filled)}] {left}/{full}")


def _in_words(taken: int, dealt: int) -> str:
    events = {
        f"you deal {dealt}": dealt > 0,
        f"you take {taken}": taken > 0,
        f"you regain {-taken}": taken < 0,
        f"your opponent regains {-dealt}": dealt < 0,
    }
    return " and ".join(compress(events, events.values())) or "nobody is hurt"


def _score(tally: list[int]) -> str:
    drawn = f", drawn {tally[DRAW]}" if tally[DRAW] else ""
    return f"you {tally[WIN]}, opponent {tally[LOSS]}{drawn}"


def _say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))
