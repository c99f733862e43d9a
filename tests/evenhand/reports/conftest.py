import numpy as np
import pytest

import evenhand as eh


@pytest.fixture(scope="session")
def street_fighter():
    return eh.balance(eh.example("ssf2t"), solver="newton")


@pytest.fixture(scope="session")
def hostile():
    """A balance whose names are formulas, markup, mathematics and control characters."""
    names = ["=1+1", "<img src=//x.invalid>", "$x^2$", "_a", "春麗", "\x1b[31m", r"$\nosuch$"]
    leads = np.triu(np.arange(49.0).reshape(7, 7) % 5 - 1, 1)
    return eh.balance(eh.Game(leads - leads.T, names), solver="newton")


@pytest.fixture(scope="session")
def counted():
    """Ace has won 90 of 100 games against each of two others, who have split 4 games."""
    won = np.array([[0, 90, 90], [10, 0, 2], [10, 2, 0]])
    counts = np.stack([won, won.T, 0 * won], axis=2)
    game = eh.Game((won + 1) / (won + won.T + 2), ["Ace", "Bo", "Cy"], out_of=1, counts=counts)
    return game, eh.uncertainty(game, samples=50)


@pytest.fixture(scope="session")
def coin_roster():
    """Each blow is a fair coin's, so equal hit points are even."""
    blows = {("hit", "hit"): [(0.5, 1, 0), (0.5, 0, 1)]}
    roster = eh.Roster({"Big": (5, 1, 8), "Small": (2, 1, 8)}, {("Big", "Small"): blows})
    return eh.balance_roster(roster, limits=[eh.Lock("Small")])
