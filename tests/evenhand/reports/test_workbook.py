import zipfile

import openpyxl
import pytest
from numpy.testing import assert_allclose
from oracles import PUBLISHED

import evenhand as eh


@pytest.fixture
def written(tmp_path):
    def write(result, **keywords):
        eh.write_result(result, tmp_path / "a.xlsx", **keywords)
        return openpyxl.load_workbook(tmp_path / "a.xlsx")

    return write


def test_a_balance(written, street_fighter):
    book = written(street_fighter)
    assert book.sheetnames == ["Changes", "Before", "After", "Notes"]
    header, first, *_ = book["Changes"].values
    assert header == ("Strategy", "Wins before", "Wins after", "Change", "Handicap")
    assert first[:4] == ("Dhalsim", pytest.approx(107 / 160), pytest.approx(0.5), "nerf by 53%")
    after = list(book["After"].iter_rows(min_row=2, min_col=2, values_only=True))
    assert_allclose(after, PUBLISHED["ssf2t"]["payoffs"], atol=5.01e-5)
    assert book["Notes"]["A2"].value.startswith("Nerf Dhalsim")


def test_the_limits_that_bind_have_a_sheet(written):
    game = eh.Game([[0, 3, 3], [-3, 0, 0], [-3, 0, 0]], ["Giant", "Elf", "Imp"])
    book = written(eh.balance(game, limits=[eh.Bounds(high=1, names="Giant"), eh.NerfsOnly()]))
    header, *lines = book["Binding limits"].values
    assert header[:2] == ("Limit", "Residual without it")
    assert ("Giant at most 1", pytest.approx(0, abs=1e-9)) in [line[:2] for line in lines]


def test_formatting(written, street_fighter):
    book = written(street_fighter)
    for sheet in (book["Before"], book["After"]):
        (scaled,) = sheet.conditional_formatting
        assert str(scaled.sqref) == "B2:Q17"
        assert [end.val for end in scaled.rules[0].colorScale.cfvo] == [1, 5, 9]
        assert (sheet.freeze_panes, sheet["B2"].number_format) == ("B2", "0.000")
    assert book["Changes"]["A1"].font.bold
    assert book["Changes"].column_dimensions["B"].width == len("nerf by 53%") + 3


def test_the_other_results(written, coin_roster, counted):
    assert list(written(coin_roster)["Changes"].values)[1][:4] == ("Big", 5, 2, -3)
    game, found = counted
    book = written(eh.nash(game, maxent=True), uncertainty=found)
    assert book.sheetnames == ["Play rates", "Uncertainty", "Playtests", "Chart", "Notes"]
    assert list(book["Play rates"].values)[1] == ("Ace", *map(pytest.approx, (1, 1, 1, 0.5)))
    assert list(book["Uncertainty"].values)[1][:3] == ("Ace", 1, 0)
    fight = eh.solve_duel(eh.Duel([("a", "b", 0.5, 0, 1), ("a", "b", 0.5, 1, 0)]), (1, 2))
    assert list(written(fight)["Values"].values)[1] == ("1", 0.5, 0.25)


def test_no_name_is_a_formula(written, hostile, tmp_path):
    cell = written(hostile)["After"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert not any(b"<f>" in archive.read(part) for part in archive.namelist())


def test_a_name_that_no_cell_holds(tmp_path):
    with pytest.raises(eh.InputError, match="longer than the 32,767 letters"):
        eh.write_game(eh.Game([[1]], ["x" * 40_000]), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
