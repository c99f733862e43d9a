"""A made-up creature card game. Its stats are in cards.csv, and its decks in decks.csv."""

import csv
import random
from pathlib import Path

DECKS = {}
for line in csv.DictReader(Path(__file__).with_name("decks.csv").read_text().splitlines()):
    DECKS.setdefault(line["strategy"], []).append(line["card"])


class _Player:
    def __init__(self, deck, dice):
        cards = dice.sample(DECKS[deck] * 2, 2 * len(DECKS[deck]))
        self.life, self.hand, self.pile, self.board = 25, cards[:3], cards[3:], []


def _first_wins(stats, a, b, dice):
    players, mover = (_Player(a, dice), _Player(b, dice)), dice.randrange(2)
    for turn in range(60):
        me, foe, mana = players[mover], players[1 - mover], min(10, turn // 2 + 1)
        if me.pile:
            me.hand.append(me.pile.pop())
        for creature in me.board:  # [attack, health]
            prey = [other for other in foe.board if 0 < other[1] <= creature[0]]
            if prey and dice.random() < 0.8:
                target = max(prey)
                target[1] -= creature[0]
                creature[1] -= target[0]
            else:
                foe.life -= creature[0]
        if foe.life <= 0:
            return mover == 0
        for player in players:
            player.board = [creature for creature in player.board if creature[1] > 0]
        for card in sorted(
            me.hand, key=lambda card: -stats[card]["attack"] - stats[card]["health"]
        ):
            if stats[card]["cost"] <= mana:
                mana -= stats[card]["cost"]
                me.hand.remove(card)
                me.board.append([stats[card]["attack"], stats[card]["health"]])
        mover = 1 - mover
    return dice.random() < 0.5


def play(stats, a, b, games, rng):
    """How many of the games the deck a wins."""
    dice = random.Random(int(rng.integers(2**63)))
    return sum(_first_wins(stats, a, b, dice) for _ in range(games))
