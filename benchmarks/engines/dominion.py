"""Dominion, by pyminion, as a simulator for `tune`. The cards' costs are in kingdom.csv.

A strategy is Big Money with some action cards. "Smithy" buys up to two Smithies, and
"Witch*1+Laboratory*4" one Witch and up to four Laboratories, in that order of preference.
"""

import logging
import random

from pyminion.bots.optimized_bot import OptimizedBot, OptimizedBotDecider
from pyminion.expansions import base
from pyminion.game import Game

logging.disable(logging.CRITICAL)

CARDS = {card.name: card for card in base.base_set}
UNBOUGHT = ["Village", "Cellar"]  # They fill the kingdom up to ten piles.
COPIES = 2  # Of a card whose number the strategy does not give.


class BigMoney(OptimizedBotDecider):
    def __init__(self, strategy):
        self.wanted = {}
        for part in strategy.split("+"):
            name, _, copies = part.partition("*")
            self.wanted[name] = int(copies or COPIES)

    def action_priority(self, player, game):
        yield from sorted((CARDS[name] for name in self.wanted), key=lambda card: -card.actions)

    def buy_priority(self, player, game):
        money, provinces = player.state.money, game.supply.pile_length("Province")
        if money >= 8:
            yield base.province
        if money >= 5 and provinces < 5:
            yield base.duchy
        if money >= 2 and provinces < 3:
            yield base.estate
        for name, copies in self.wanted.items():
            card = CARDS[name]
            prefers_gold = money >= 6 and card._cost < 5
            if money >= card._cost and not prefers_gold and player.get_card_count(card) < copies:
                yield card
        if money >= 6:
            yield base.gold
        if money >= 3:
            yield base.silver


def play(stats, a, b, games, rng):
    """How many of the games a wins, moving first."""
    random.seed(int(rng.integers(2**63)))  # pyminion shuffles with the global generator.
    for name, own in stats.items():
        CARDS[name]._cost = own["cost"]
    kingdom = [CARDS[name] for name in [*stats, *UNBOUGHT]]
    won = 0
    for _ in range(games):
        first = OptimizedBot(decider=BigMoney(a), player_id="a")
        second = OptimizedBot(decider=BigMoney(b), player_id="b")
        game = Game([first, second], [base.base_set], kingdom, random_order=False, log_stdout=False)
        winners = game.play().winners
        won += winners.count(first) / len(winners)
    return won
