"""The command that plays a duel in the terminal."""

import sys
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import typer

import evenhand as eh
from evenhand.cli.arguments import load_weights, option
from evenhand.cli.commands.duel import (
    ColMix,
    DrawValue,
    HitChance,
    HitPoints,
    Moves,
    Sheet,
    load_duel,
)
from evenhand.cli.output import print_notes, progress_bar, working
from evenhand.problems.messages import printable
from evenhand.problems.numeric import to_number, whole_number

_BAR_WIDTH = 20


def play(
    moves: Moves = None,
    hp: HitPoints = (6, 6),
    hit_chance: HitChance = None,
    col_mix: ColMix = None,
    rounds: Annotated[int, option("N", "How many rounds to play. Default: 3.")] = 3,
    draw_value: DrawValue = "1/2",
    seed: Annotated[int | None, option("N", "Makes the fight repeatable.")] = None,
    sheet: Sheet = None,
) -> None:
    """Fight as the row fighter, against an optimal opponent or a fixed mix. Default hp: 6 6."""
    if moves == "-" or col_mix == "-":
        raise eh.InputError("Your moves come from standard input, so give the table as a file.")
    rounds = whole_number(rounds, "--rounds", least=1)
    rng = np.random.default_rng(None if seed is None else whole_number(seed, "--seed"))
    duel = load_duel(moves, hit_chance, sheet)
    with working("Solving"), progress_bar("States") as progress:
        solved = eh.solve_duel(
            duel,
            hp,
            draw_value=to_number(draw_value, "--draw-value"),
            col_mix=load_weights(col_mix, "--col-mix"),
            progress=progress,
        )
    print_notes(duel.notes)
    fight, score = _Fight(duel, solved, rng), {"win": 0, "loss": 0, "draw": 0}
    opponent = "a fixed mix" if col_mix else "an optimal opponent"
    _say(f"You face {opponent}. With best play you win {solved.win:.1%} of rounds.")
    _say("Type a move or its number, ? for advice, or q to quit.")
    for number in range(1, rounds + 1):
        _say("", f"Round {number} of {rounds}")
        if (ending := fight.round()) is None:
            break
        score[ending] += 1
        verdict = {"win": "You win the round.", "loss": "You lose the round.", "draw": "A draw."}
        _say(f"{verdict[ending]} Score: {_score(score)}.")
    _say("", f"Final score: {_score(score)}.")


@dataclass(frozen=True)
class _Fight:
    duel: eh.Duel
    solved: eh.DuelResult
    rng: np.random.Generator

    def round(self) -> str | None:
        """How the round ends for the player, or None if they quit."""
        h1, h2 = self.solved.hp
        self._show_bars(h1, h2)
        while h1 > 0 and h2 > 0:
            reply = self.solved.strategies(h1, h2)[1]
            if not (reply @ self.duel.probabilities)[:, self.duel.damages.any(axis=1)].any():
                _say("Whatever you do now, nobody gets hurt.")
                return "draw"
            if (i := self._ask(h1, h2)) is None:
                return None
            j = self.rng.choice(len(reply), p=reply)
            taken, dealt = self.rng.choice(self.duel.damages, p=self.duel.probabilities[i, j])
            hits = [f"you deal {dealt}"] * bool(dealt) + [f"you take {taken}"] * bool(taken)
            _say(
                f"{self.duel.row_moves[i]} against {self.duel.col_moves[j]}: "
                f"{' and '.join(hits) or 'nobody is hurt'}."
            )
            h1, h2 = max(h1 - int(taken), 0), max(h2 - int(dealt), 0)
            self._show_bars(h1, h2)
        return "win" if h1 else "loss" if h2 else "draw"

    def _ask(self, h1: int, h2: int) -> int | None:
        moves = self.duel.row_moves
        menu = "  ".join(f"{number} {move}" for number, move in enumerate(moves, 1))
        while True:
            typer.echo(f"{printable(menu)} > ", nl=False)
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
                return meant[0]
            _say(self._advice(h1, h2) if answer == "?" else "Type one of the moves, ? or q.")

    def _advice(self, h1: int, h2: int) -> str:
        mix = zip(self.duel.row_moves, self.solved.strategies(h1, h2)[0], strict=True)
        shares = ", ".join(f"{move} {share:.0%}" for move, share in mix if share > 0)
        return f"Best play is {shares}. It wins {self.solved.chances(h1, h2)[0]:.1%} from here."

    def _show_bars(self, h1: int, h2: int) -> None:
        for name, left, full in zip(("You", "Opponent"), (h1, h2), self.solved.hp, strict=True):
            filled = -(-_BAR_WIDTH * left // full)
            bar = typer.style("#" * filled, fg="green" if 3 * left > full else "red")
            typer.echo(f"{name:<8} [{bar}{'.' * (_BAR_WIDTH - filled)}] {left}/{full}")


def _score(score: dict[str, int]) -> str:
    drawn = f", drawn {score['draw']}" if score["draw"] else ""
    return f"you {score['win']}, opponent {score['loss']}{drawn}"


def _say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))
