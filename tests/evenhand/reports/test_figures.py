"""Figures are judged by the data that they draw."""

import io
import itertools
import re
from math import comb
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import PUBLISHED

import evenhand as eh
from evenhand.reports.figures import labels as figure_labels
from evenhand.reports.figures.drawing import GREY, INK, new_figure
from evenhand.writing import paper

PRINTED = {"atol": 5.01e-5, "rtol": 0}


def texts(labels):
    return [label.get_text() for label in labels]


def by_name(ax, values):
    return dict(zip(texts(ax.get_yticklabels()), values, strict=True))


def spans(ax, label):
    (lines,) = (one for one in ax.collections if one.get_label() == label)
    return by_name(ax, (segment[:, 0] for segment in lines.get_segments()))


def bar_ends(ax):
    return by_name(ax, (bar.get_x() + bar.get_width() for bar in ax.containers[0]))


def points(ax):
    """Each named point of a scatter, found by following its name's line."""
    dots = ax.collections[-1].get_offsets()
    starts = [line.get_transform().transform(line.get_xydata()[0]) for line in ax.lines[1:]]
    found = dict(zip(texts(ax.texts), ax.transData.inverted().transform(starts), strict=True))
    assert all(np.isclose(dots, point, atol=1e-9).all(axis=1).any() for point in found.values())
    return found


def assert_legible(figure, labels):
    boxes = [label.get_window_extent() for label in labels]
    assert min(label.get_size() for label in labels) >= 7
    assert not any(one.padded(-1).overlaps(other) for one, other in itertools.pairwise(boxes))
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)


def strongest_first(cells):
    order = np.argsort(-eh.example("ssf2t").payoffs.sum(axis=1), kind="stable")
    return np.array(cells)[np.ix_(order, order)]


def test_before_and_after_share_a_scale_centred_on_the_value(street_fighter):
    before, after = (ax.images[0] for ax in eh.plot(street_fighter).axes)
    assert_allclose(10 * before.get_array(), strongest_first(eh.example("ssf2t").payoffs))
    assert_allclose(
        10 * after.get_array(), strongest_first(PUBLISHED["ssf2t"]["payoffs"]), **PRINTED
    )
    for image in (before, after):
        assert_allclose(image.norm([0.1, 0.5, 0.9]), [0, 0.5, 1], atol=1e-12)
    cells = {text.get_position(): text.get_text() for text in before.axes.texts}
    names = [label.get_text() for label in before.axes.get_yticklabels()]
    ryu, honda = (1 + names.index(eh.example("ssf2t").rows[k]) for k in (0, 2))
    assert (cells[honda, ryu], cells[ryu, honda]) == ("80%", "20%")


def test_before_is_in_the_units_of_after():
    """By Lanchester's square law, a unit four times as strong keeps √(3/4) of its army."""
    result = eh.balance([[1, 4], [1 / 4, 1]], "lanchester")
    kept = np.sqrt(3 / 4)
    assert_allclose(eh.plot(result).axes[0].images[0].get_array(), [[0, kept], [-kept, 0]])


def test_play_rate_ranges(street_fighter):
    (ax,) = eh.plot(street_fighter, "play-rates").axes
    assert_allclose(spans(ax, "After")["Ryu"], [0, 0.1527], **PRINTED)
    played = {name: low for name, (low, high) in spans(ax, "Before").items() if high > 1e-9}
    assert played == pytest.approx({"Boxer": 1 / 2, "Chun-Li": 1 / 4, "Claw": 1 / 4})


def test_a_range_of_no_width_is_in_sight():
    figure = eh.plot(eh.balance([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]), "play-rates")
    figure.canvas.draw()
    pixels, (ax,) = np.asarray(figure.canvas.buffer_rgba())[::-1], figure.axes
    x, y = ax.transData.transform((1 / 3, 0.2)).round().astype(int)
    assert pixels[y, x, :3].tolist() == [0x00, 0x72, 0xB2]


def test_an_equilibrium_gets_its_ranges():
    """Two copies of a row split a half between them in any way."""
    game = eh.Game([[1, 0], [1, 0], [0, 1]], ["a", "copy", "b"], ["x", "y"])
    rows, _ = eh.plot(eh.nash(game)).axes
    found = spans(rows, "All equilibria")
    assert_allclose([found["a"], found["copy"], found["b"]], [[0, 0.5], [0, 0.5], [0.5, 0.5]])


def test_bars_and_their_limits():
    """A leads B by 2, so each would move by 1."""
    game = eh.Game([[0, 2], [-2, 0]], ["A", "B"])
    (ax,) = eh.plot(eh.balance(game, limits=eh.Bounds(-0.25, 0.5)), "handicaps").axes
    assert bar_ends(ax) == pytest.approx({"A": 0.5, "B": -0.25})
    (limits,) = (line for line in ax.lines if line.get_label() == "Limit")
    assert_allclose(limits.get_xydata(), [[-0.25, 0], [0.5, 0], [-0.25, 1], [0.5, 1]])
    assert texts(ax.texts) == ["nerf by 0.5", "buff by 0.25"]


def test_ratios_are_drawn_in_logs_from_one():
    result = eh.balance(eh.example("wh40k-7"), value=1, solver="newton")
    rows, cols = eh.plot(result, "handicaps").axes
    assert (rows.get_xscale(), rows.containers[0][0].get_x()) == ("log", pytest.approx(1))
    ends = bar_ends(cols)
    drawn = [ends[name] / ends["T1"] for name in result.cols]
    assert_allclose(drawn, PUBLISHED["wh40k_7"]["col_handicaps_over_first"], **PRINTED)


def test_elements_get_the_bars():
    game = eh.Game([[1, 2, 3], [2, 1, 1]], ["a", "b"], ["x", "y", "x/y"])
    result = eh.balance(game, limits=eh.Elements({"x/y": {"x": 1, "y": 1}}))
    assert bar_ends(eh.plot(result, "handicaps").axes[0]) == pytest.approx(result.elements)


def test_hit_points_within_a_lock(coin_roster):
    (ax,) = eh.plot(coin_roster, "hit-points").axes
    assert bar_ends(ax) == {"Big": -3, "Small": 0}
    assert [(bar.get_x(), bar.get_width()) for bar in ax.containers[1]] == [(-4, 7), (0, 0)]


def test_intervals(counted):
    game, found = counted
    result = eh.balance(game)
    drawn = spans(eh.plot(result, "handicaps", uncertainty=found).axes[0], "95% interval")
    assert_allclose([drawn[name] for name in game.rows], found.row_handicap_intervals)
    drawn = spans(eh.plot(eh.nash(game), uncertainty=found).axes[0], "95% interval")
    assert_allclose(drawn["Ace"], [1, 1])
    with pytest.raises(eh.InputError, match="not that of this result"):
        eh.plot(eh.balance(game, "additive"), uncertainty=found)


@pytest.mark.parametrize("damage", [1, 10])
def test_the_win_map_is_the_problem_of_points(damage):
    duel = eh.Duel([("a", "b", 0.6, 0, damage), ("a", "b", 0.4, damage, 0)])
    (image,) = eh.plot(eh.solve_duel(duel, (4 * damage, 2 * damage))).axes[0].images
    assert image.get_extent() == [0.5, 2 * damage + 0.5, 0.5, 4 * damage + 0.5]
    for h1, h2 in itertools.product(range(1, 5), range(1, 3)):
        chance = sum(comb(h2 - 1 + k, k) * 0.6**h2 * 0.4**k for k in range(h1))
        assert image.get_array()[-h1 * damage, h2 * damage - 1] == pytest.approx(chance)


def test_move_maps():
    fight = eh.solve_duel(eh.example("street-fight"), (3, 4), ban=["block"], solver="simplex")
    maps = {ax.get_title("left"): ax.images[0].get_array() for ax in eh.plot(fight, "moves").axes}
    for h1, h2 in itertools.product(range(1, 4), range(1, 5)):
        for side, mix in zip(("Row", "Column"), fight.strategies(h1, h2), strict=True):
            drawn = [maps[f"{side}: {move}"][-h1, h2 - 1] for move in ("head", "chest", "block")]
            assert_allclose(drawn, mix)


@pytest.mark.parametrize(("number", "ground"), [(2, 1.3535), (5, 1.7468)])
def test_the_papers_scatters(number, ground):
    attackers, defenders = map(points, new_figure(paper.FIGURES[number]()).axes)
    assert attackers["Ground"][1] / attackers["Normal"][1] == pytest.approx(ground, abs=5e-5)
    rates = [rate for rate, _ in defenders.values()]
    assert sum(rates) == pytest.approx(1)
    assert (min(rates) > 1e-6) == (number == 5)


def test_the_papers_wound_tables():
    _, _, *balanced = new_figure(paper.FIGURES[3]()).axes
    for ax, expected in zip(balanced, (PUBLISHED["wh40k_7"], PUBLISHED["wh40k_8"]), strict=True):
        assert_allclose(ax.images[0].get_array(), expected["payoffs"], **PRINTED)
        beside = list(map(float, texts(ax.child_axes[0].get_yticklabels())))
        assert_allclose(beside, expected["row_handicaps_over_first"], atol=0.0051)


@pytest.mark.parametrize("figure", ["charts", "handicaps"])
def test_110_long_names_stay_legible(figure):
    names = [f"The very long name of champion number {k} in a legendary skin" for k in range(110)]
    game = eh.Game(np.random.default_rng(0).normal(size=(110, 3)), names, ["a", "b", "c"])
    drawn = eh.plot(eh.balance(game, solver="newton"), figure)
    labels = drawn.axes[0].get_yticklabels()
    assert len(set(texts(labels))) == 110
    assert_legible(drawn, labels)


def test_names_of_points_at_one_place_stay_apart():
    figure = eh.plot(eh.balance(np.ones((12, 2)), solver="newton"), "equilibrium")
    assert len(figure.axes[0].texts) == 12
    assert_legible(figure, figure.axes[0].texts)


def test_a_chart_too_large_to_label():
    result = eh.balance(np.arange(900.0).reshape(300, 3) ** 2, "additive", solver="newton")
    ax = eh.plot(result).axes[0]
    assert ax.images[0].get_array().shape == (300, 3)
    assert len(ax.get_yticks()) < 20
    shown = bar_ends(eh.plot(result, "handicaps").axes[0])
    assert list(shown) == [f"R{k}" for k in range(300, 250, -1)]


@pytest.mark.parametrize("figure", ["charts", "handicaps", "equilibrium", "play-rates"])
def test_names_are_text_in_an_svg(hostile, figure, tmp_path):
    eh.write_result(hostile, tmp_path / "a.svg", figure=figure)
    shown = {one.text for one in ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")}
    shown = {re.sub(r" \([\d.]+%\)$", "", text) for text in shown}  # A scatter may add a rate.
    assert shown >= {name.replace("\x1b", "\\x1b") for name in hostile.rows}


def test_letters_without_a_font_are_spelt_out(hostile, monkeypatch):
    monkeypatch.setattr(figure_labels, "_family_with", lambda letter: None)
    figure = eh.plot(hostile, "handicaps")
    figure.savefig(io.BytesIO())  # A missing glyph would warn, which fails the test.
    assert "\\u6625\\u9e97" in texts(figure.axes[0].get_yticklabels())
    assert "No installed font" in texts(figure.axes[0].texts)[-1]


def test_the_users_axes(street_fighter):
    page = Figure()
    left, right = page.subplots(1, 2)
    place = left.get_position()
    assert eh.plot(street_fighter, ax=left) is page
    before, untouched, after = page.axes
    assert (before, untouched.has_data()) == (left, False)
    published = strongest_first(PUBLISHED["ssf2t"]["payoffs"])
    assert_allclose(10 * after.images[0].get_array(), published, **PRINTED)
    assert_allclose([left.get_position().x0, after.get_position().x1], place.intervalx)
    with pytest.raises(eh.InputError, match="list of 2"):
        eh.plot(street_fighter, ax=[left, right, after])


def test_the_users_settings_neither_change_nor_reach_a_file(coin_roster, tmp_path):
    eh.write_result(coin_roster, tmp_path / "plain.svg")
    with mpl.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        settings = mpl.rcParams.copy()
        eh.write_result(coin_roster, tmp_path / "styled.svg")
        assert dict.items(mpl.rcParams) == dict.items(settings)
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()


def test_an_unknown_figure(street_fighter):
    with pytest.raises(eh.InputError, match="charts, handicaps, play-rates or equilibrium"):
        eh.plot(street_fighter, "wins")
    with pytest.raises(eh.InputError, match="Game has no figures"):
        eh.plot(eh.example("ssf2t"))


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_payoffs_at_the_ends_of_floats(size):
    result = eh.balance(eh.Game([[0, 2 * size], [-2 * size, 0]], ["A", "B"]), solver="newton")
    (image,) = eh.plot(result).axes[0].images
    assert_allclose(image.norm(image.get_array()), [[0.5, 1], [0, 0.5]])
    (ax,) = eh.plot(result, "handicaps").axes
    unit = float(ax.get_xlabel().rpartition(" ")[2])
    assert bar_ends(ax) == pytest.approx({"A": size / unit, "B": -size / unit})
    assert np.ptp(ax.get_xlim()) < 3 * size / unit


def test_a_scatter_dims_only_what_no_equilibrium_plays():
    """Of two copies, one equilibrium needs only one. Neither needs a change."""
    (ax,) = eh.plot(eh.balance(np.zeros((2, 2)), solver="newton"), "equilibrium").axes
    assert [text.get_color() for text in ax.texts] == [INK, INK]
    assert mpl.colors.same_color(ax.collections[-1].get_facecolors(), [GREY, GREY])


def test_points_at_one_level_are_told_apart_by_their_rates():
    """The equilibrium is 3 : 1 : 2, and A and B are equally far ahead."""
    game = eh.Game([[0, 2, -1], [-2, 0, 3], [1, -3, 0]], ["A", "B", "C"])
    (ax,) = eh.plot(eh.balance(game, solver="newton"), "equilibrium").axes
    assert set(texts(ax.texts)) == {"A (50%)", "B (16.7%)", "C"}
