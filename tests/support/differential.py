"""Seeded balancing problems with limits, and a check of every claim by independent methods.

Nothing here uses evenhand's own algebra. Limits are restated as A·z ≤ b, and the rivals are SciPy's
root finder, LP solver and SLSQP, and brute force. To run many:

    python tests/support/differential.py 5000
"""

import itertools
import sys
import warnings
from collections import Counter

import numpy as np
import oracles
from scipy.optimize import brentq, least_squares, linprog, minimize

import evenhand as eh

VALUES = {"additive": 0, "logistic": 0.5, "multiplicative": 1, "lanchester": 0, "hazard": 0}
LINEAR_LIMITS = ("bounds", "lock", "tie", "order", "gap", "one way", "budget", "matchups")
STEP = 0.25


class Case:
    """`z` is a vector of levels: handicaps, or the logs of those that are ratios."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.handicap = pick(rng, list(VALUES))
        self.value = VALUES[self.handicap]
        self.is_ratio = self.handicap in ("multiplicative", "lanchester")
        self.origin = float(self.handicap == "hazard")
        self.integer = pick(rng, [None] * 8 + ["step", "changes"])
        self.symmetric = self.handicap != "multiplicative" and rng.random() < 0.6
        self._draw_game()
        has_elements = not self.integer and self.symmetric and rng.random() < 0.15
        self.counts = np.eye(self.slots)
        if has_elements:
            self.counts = rng.integers(0, 3, (self.slots, rng.integers(2, self.slots + 3)))
            self.counts[:, 0] += ~self.counts.any(axis=1)
            if seed % 3 == 0:  # An element that every strategy holds changes nothing.
                self.counts[:, 0] = 1
            self.counts = self.counts[:, self.counts.any(axis=0)]
        self.size = self.counts.shape[1]
        self.knobs = [f"e{k}" for k in range(self.size)] if has_elements else self.names
        self.limits, self.A, self.b = [], np.zeros((0, self.size)), np.zeros(0)
        if has_elements:
            table = [
                {e: int(n) for e, n in zip(self.knobs, row, strict=True) if n}
                for row in self.counts
            ]
            self.limits.append(eh.Elements(dict(zip(self.names, table, strict=True))))
        self._draw_limits()
        has_potential = self.handicap in ("additive", "logistic", "multiplicative")
        self.objective = pick(
            rng, [None, "least-squares", "worst-case"] + ["potential"] * has_potential
        )

    def _draw_game(self):
        rng = self.rng
        shape = rng.integers(2, (5 if self.symmetric else 3) if self.integer else 6, 2)
        shape = (shape[0] + 1,) * 2 if self.symmetric and not self.integer else shape
        shape = (shape[0],) * 2 if self.symmetric else tuple(shape)
        a = oracles.random_chart(rng, self.handicap, shape, self.symmetric)
        if self.handicap == "multiplicative" and min(shape) > 2 and rng.random() < 0.3:
            a[rng.integers(shape[0]), rng.integers(shape[1])] = 0
        rows = [f"r{i}" for i in range(shape[0])]
        cols = rows if self.symmetric else [f"c{j}" for j in range(shape[1])]
        self.a, self.names = a, rows if self.symmetric else rows + cols
        self.slots = len(self.names)
        self.game = eh.Game(a, rows, cols, out_of=1 if self.handicap == "logistic" else None)
        self.kind_of_weights = pick(rng, ["even", "any", "zero", "zero", "tiny", "tiny", "both"])
        self.wr = self._weights(shape[0])
        self.wc = self.wr if self.symmetric else self._weights(shape[1])
        self.weights = self.wr if self.symmetric else np.append(self.wr, self.wc) / 2

    def _weights(self, size):
        rng, kind = self.rng, self.kind_of_weights
        weights = np.ones(size) if kind == "even" else rng.choice([1.0, 1, 2, 3, 100], size)
        for place in rng.permutation(size)[: rng.integers(1, size)]:
            if kind in ("zero", "tiny", "both"):
                is_zero = kind == "zero" or (kind == "both" and rng.random() < 0.5)
                weights[place] = 0 if is_zero else 10.0 ** -rng.integers(2, 16)
        return weights / weights.sum()

    def _draw_limits(self):
        """Each holds at a point: one that balances, one that does not, or one of its own."""
        rng = self.rng
        mode = pick(rng, ["balanced", "balanced", "any", "any", "apart"])
        self.exact = self._balanced_point()
        point = self.exact if mode == "balanced" and self.exact is not None else self._any_point()
        kinds = [pick(rng, LINEAR_LIMITS) for _ in range(rng.integers(1, 4))]
        if self.integer == "step":
            self.limits.append(eh.Step(STEP))
            self._limit("bounds", point, slack=0.3)
        elif self.integer == "changes":
            self.most = int(rng.integers(1, self.size))
            self.limits.append(eh.MaxChanges(self.most))
        for kind in kinds[: 1 if self.integer else None]:
            point = self._any_point() if mode == "apart" else point
            self._limit(kind, point, slack=pick(rng, [0, 0.05, 0.5]))

    def _any_point(self):
        return self.origin + self.rng.uniform(-0.6, 0.6, self.size)

    def _balanced_point(self):
        start = np.full(self.size, self.origin)
        if self.handicap == "hazard":
            found = least_squares(lambda z: [*self.residuals(z), z.mean() - 1], start, **PRECISE)
            return found.x if found.cost < 1e-26 and found.x.min() > 0.01 else None
        found = least_squares(self.residuals, start, **PRECISE)
        if found.cost > 1e-26 or np.abs(found.x).max() > 8:
            return None
        return found.x + self.rng.uniform(-0.5, 0.5) * (self.knobs is self.names)

    def _limit(self, kind, point, slack):
        rng, eye, own = self.rng, np.eye(self.size), self.handicaps
        i, j = rng.choice(self.size, 2, replace=self.size < 2)
        (first, second), gap = (self.knobs[i], self.knobs[j]), point[i] - point[j]
        if kind == "bounds":
            low, high = point.min() - slack, point.max() + slack
            self._add(eh.Bounds(own(low), own(high)), eye, low, high)
        elif kind == "lock" or i == j:
            self._add(eh.Lock(first, own(point[i])), eye[i], point[i], point[i])
        elif kind == "tie":
            self._add(eh.Tie(first, second), eye[i] - eye[j], 0, 0)
        elif kind == "order":
            pair = (first, second) if gap <= 0 else (second, first)
            self._add(eh.Order(*pair), (eye[i] - eye[j]) * (1 if gap <= 0 else -1), -np.inf, 0)
        elif kind == "gap":
            limit = (eh.Ratio if self.is_ratio else eh.Difference)(
                first, second, own(gap - slack), own(gap)
            )
            self._add(limit, eye[i] - eye[j], gap - slack, gap)
        elif kind == "one way" and point[i] < self.origin:
            self._add(eh.BuffsOnly(names=first), eye[i], -np.inf, self.origin)
        elif kind == "one way":
            self._add(eh.NerfsOnly(names=first), eye[i], self.origin, np.inf)
        elif kind == "budget":
            total = np.abs(point - self.origin).sum() + slack
            signs = np.array(list(itertools.product((1, -1), repeat=self.size)))
            self._add(eh.Budget(own(total)), signs, -np.inf, total + self.origin * signs.sum(1))
        else:
            self._limit_matchups(self.payoffs(point), slack / 10)

    def _limit_matchups(self, payoffs, slack):
        reach = np.abs(payoffs - self.value).max() + slack
        low, high = payoffs.min() - slack, payoffs.max() + slack
        if self.symmetric:
            low, high = self.value - reach, self.value + reach
        self.limits.append(eh.MatchupRange(low, high))
        rows, cols = self.sides(self.counts)
        for (i, j), cell in np.ndenumerate(self.a):
            if self.handicap == "hazard":
                line = cols[j] * min(cell, 1) - rows[i] / max(cell, 1)
                shift = self.payoffs(np.zeros(self.size))[i, j]
                self._add(None, line, low - shift, high - shift)
            elif cell or self.handicap == "additive":
                self._add(None, cols[j] - rows[i], self._gap(cell, low), self._gap(cell, high))

    def _gap(self, cell, payoff):
        def above(gap):
            r, c = self.handicaps(np.array([0, gap]))
            return oracles.payoffs(self.handicap, [[cell]], [r], [c])[0, 0] - payoff

        if above(-15) >= 0 or above(15) <= 0:
            return -np.inf if above(-15) >= 0 else np.inf
        return brentq(above, -15, 15, xtol=1e-15)

    def _add(self, limit, lines, low, high):
        self.limits += [limit] * (limit is not None)
        lines = np.atleast_2d(lines)
        for sign, end in ((1, high), (-1, low)):
            if np.isfinite(end).all():
                self.A = np.vstack([self.A, sign * lines])
                self.b = np.append(self.b, sign * end * np.ones(len(lines)))

    def handicaps(self, z):
        return np.exp(z) if self.is_ratio else z

    def sides(self, slots):
        return (slots, slots) if self.symmetric else np.split(slots, [len(self.a)])

    def slot_levels(self, z):
        return self.origin + self.counts @ (z - self.origin)

    def payoffs(self, z):
        return oracles.payoffs(
            self.handicap, self.a, *self.sides(self.handicaps(self.slot_levels(z)))
        )

    def residuals(self, z):
        leads = self.payoffs(z) - self.value
        return leads @ self.wc if self.symmetric else np.append(leads @ self.wc, -self.wr @ leads)

    def cost(self, objective, z):
        if objective == "worst-case":
            return np.abs(self.residuals(z)).max()
        if objective == "least-squares":
            return np.sqrt(self.weights @ self.residuals(z) ** 2)
        r, c = self.sides(self.slot_levels(z))
        d, a = c - r[:, None], self.a
        integrals = {
            "additive": lambda: (a + d) ** 2 / 2,
            "logistic": lambda: np.log1p(a / (1 - a) * np.exp(d)),
            "multiplicative": lambda: a * np.exp(d),
        }[self.handicap]()
        return self.wr @ (integrals - self.value * d) @ self.wc

    def allows(self, z, tolerance=1e-10):
        is_positive = self.handicap != "hazard" or min(z.min(), self.slot_levels(z).min()) > 0
        return is_positive and (self.A @ z - self.b).max(initial=0) <= tolerance

    def solve(self, **more):
        return eh.balance(
            self.game,
            self.handicap,
            value=self.value,
            row_weights=self.wr,
            col_weights=self.wc,
            symmetric=bool(self.symmetric),
            limits=self.limits,
            objective=self.objective,
            **more,
        )


PRECISE = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 100}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def check(seed, **more):
    """Assert every claim of one case's answer, and return what kind of answer it was."""
    with np.errstate(all="ignore"):
        case = Case(seed)
    try:
        result = case.solve(**more)
    except eh.NoSolutionError as error:
        return check_refusal(case, str(error))
    except eh.SolverError:
        if has_point(case):
            raise
        return "no point found"
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        check_answer(case, result)
    return f"{result.status}{', proved' * (result.status == 'closest' and result.optimal)}"


def check_refusal(case, message):
    if "hold" in message:
        assert not has_point(case), f"A false conflict: {message}"
        return "conflict"
    assert case.exact is None, f"A false claim of no solution: {message}"
    return "impossible"


def check_answer(case, result):
    own = np.append(result.row_handicaps, [] if case.symmetric else result.col_handicaps)
    own = np.array([result.elements[name] for name in case.knobs]) if result.elements else own
    z = np.log(own) if case.is_ratio else own
    assert case.allows(z, 1e-7), "A limit is broken."
    if case.integer == "step":
        assert np.allclose(own / STEP, np.round(own / STEP)), "It is off the steps."
    if case.integer == "changes":
        assert (np.abs(z - case.origin) > 1e-8).sum() <= case.most, "It changes too many."
    worst = np.abs(case.residuals(z)).max()
    assert abs(worst - result.residual) <= (1e-6 if case.handicap == "lanchester" else 1e-9)
    if result.status == "balanced":
        assert worst <= (2e-6 if case.handicap == "lanchester" else 1e-8), "It is not balanced."
        return
    assert result.status == "closest"
    if not case.integer:
        assert case.exact is None or not case.allows(case.exact, 1e-13), "Balance was missed."
    if result.optimal or not case.integer:
        for rival in rivals(case, z, lambda z: (case.residuals(z) ** 2).sum()):
            is_collapsed = case.handicap == "hazard" and rival.mean() < 0.01
            is_balanced = np.abs(case.residuals(rival)).max() < min(1e-9, worst / 100)
            assert is_collapsed or not is_balanced, f"{rival} balances."
    if result.optimal:
        check_optimum(case, result, z)


def check_optimum(case, result, z):
    def cost(z):
        return case.cost(result.objective, z)

    for rival in rivals(case, z, cost):
        assert cost(rival) >= cost(z) - 1e-6, f"{rival} is better."
    if result.objective == "worst-case" or case.integer or case.weights.all() or result.elements:
        return
    # With the same matchups among those that are played, the others can't all do better.
    unplayed, misses = case.weights == 0, np.abs(case.residuals(z))
    moves = np.column_stack(
        [np.eye(case.size)[:, unplayed], ~unplayed * (case.handicap != "hazard")]
    )
    shares = 1 / (misses[unplayed] + 1e-3) ** 2
    rival = descend(case, z, lambda z: shares @ case.residuals(z)[unplayed] ** 2, moves)
    gains = misses - np.abs(case.residuals(rival))
    is_better = case.allows(rival) and gains.min() > -1e-10 and gains.max() > 1e-4
    assert not is_better, f"{rival} is better for a strategy of weight 0."


def rivals(case, z, cost):
    """Points within all the limits: every one of a grid, or else local optima of `cost`."""
    if case.integer == "step":
        ends = [
            side
            * linprog(
                side * np.eye(case.size)[0],
                case.A[: 2 * case.size],
                case.b[: 2 * case.size],
                bounds=(None, None),
            ).fun
            for side in (1, -1)
        ]
        low, high = case.handicaps(np.array(ends)) / STEP
        own = STEP * np.arange(np.ceil(low - 1e-9), np.floor(high + 1e-9) + 1)[:12]
        levels = np.log(own[own > 0]) if case.is_ratio else own
        points = map(np.array, itertools.product(levels, repeat=case.size))
    elif case.integer == "changes":
        unchanged = np.full(case.size, case.origin)
        subsets = itertools.combinations(np.eye(case.size), case.most)
        points = (descend(case, unchanged, cost, np.transpose(subset)) for subset in subsets)
    else:
        points = [descend(case, z, cost, np.eye(case.size))]
    return filter(case.allows, points)


def descend(case, z, cost, moves):
    lines, room = case.A @ moves, case.b - case.A @ z
    within = {"type": "ineq", "fun": lambda y: room - lines @ y, "jac": lambda y: -lines}
    found = minimize(
        lambda y: cost(z + moves @ y),
        np.zeros(moves.shape[1]),
        method="SLSQP",
        constraints=[within] * bool(len(room)),
        options={"ftol": 1e-20, "maxiter": 60},
    )
    return z + moves @ found.x


def has_point(case):
    """Whether some handicaps keep the limits, with Hazard's costs clearly above 0."""
    if case.integer == "step":
        return any(True for _ in rivals(case, None, None))
    lines, ends = case.A, case.b
    if case.handicap == "hazard":
        costs = np.vstack([np.eye(case.size), case.counts])
        lines, ends = np.vstack([lines, -costs]), np.append(ends, 1 - costs.sum(axis=1) - 1e-4)
    subsets = itertools.combinations(range(case.size), case.most if case.integer else case.size)
    for subset in subsets:
        bounds = [(None, None) if k in subset else (case.origin,) * 2 for k in range(case.size)]
        if linprog(np.zeros(case.size), lines, ends, bounds=bounds).status == 0:
            return True
    return False


def main(count, first=0):
    kinds = Counter()
    for seed in range(first, first + count):
        try:
            kinds[check(seed)] += 1
        except (AssertionError, eh.EvenhandError) as error:
            kinds["FAILED"] += 1
            print(seed, repr(error)[:300], flush=True)
    print(dict(kinds))
    return bool(kinds["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
