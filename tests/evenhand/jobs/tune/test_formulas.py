"""Lanchester's law in a sheet's own headings, and formulas that users write."""

import pytest

import evenhand as eh


@pytest.fixture
def tuned(tmp_path):
    def run(headings, ogre, imp, formula="lanchester"):
        (tmp_path / "units.csv").write_text(f"unit,hp,{headings}\nOgre,90,{ogre}\nImp,30,{imp}")
        return eh.tune(tmp_path / "units.csv", formula, vary={"Imp:hp": (29, 31)})

    return run


@pytest.mark.parametrize(
    ("headings", "ogre", "imp", "odds"),
    [
        ("damage,cooldown", "40,2", "10,0.5", 3),
        ("damage,Attacks per second", "40,0.5", "10,4", 1.5),
        ("dps,cooldown", "10,2", "10,0.5", 3),
        ("dps,cooldown,armor", "10,2,1", "10,0.5,4", 3),
        ("dps,gold", "10,2", "10,1", 0.75),
        ("damage,Armour (pts),Cost (gold)", "10,2,2", "10,6,1", 3 / 8),
        ("atk,def,cost,gold", "10,2,2,7", "10,6,1,9", 3 / 8),
        ("damage,cost,Air Attack,morale", "10,1,None,1", "10,1,14,2", 3),
    ],
)
def test_roles_are_found_by_their_headings(tuned, headings, ogre, imp, odds):
    assert tuned(headings, ogre, imp).chart_before[0, 1] == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize(
    ("headings", "message"),
    [
        ("damage,florins,range", "finds no cost, and can't tell what florins is"),
        ("damage,cost,Attack Speed", "a rate of attack or the time between"),
        ("damage,gold,wood", "Ogre:gold or Ogre:wood as the cost"),
        ("damage,rate,cooldown", "both rate and cooldown"),
    ],
)
def test_an_unclear_role_is_asked_about(tuned, headings, message):
    with pytest.raises(eh.InputError, match=f"{message}.*own headings"):
        tuned(headings, "10,2,3", "10,1,4")


def test_the_result_leads_with_a_formula_that_can_be_given_back(tuned):
    sheet = "atk,def,Cost (gold)", "10,2,2", "10,6,1"
    result = tuned(*sheet)
    assert result.formula == "hp * max(atk - foe.def, 0.05 * atk) / `Cost (gold)`^2"
    assert str(result).startswith(f"Strength = {result.formula}\n")
    assert "exact" not in str(result)
    assert tuned(*sheet, result.formula).to_json() == result.to_json()
    own = tuned(*sheet, "1e1 * sqrt(HP / 30) ^ 2 / cost_gold")
    assert own.chart_before[0, 1] == pytest.approx(1.5 / 2.5)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("hp * damag", "Did you mean 'damage'"),
        ("hp *", "no expression"),
        ("hp - 50", "Imp against Ogre: it is -20"),
        ("hp / (damage - 10)", "division by zero"),
        ("hp ^ 1000", "no strength"),
        ("hp * kind", "Ogre:kind is 'big'"),
        ("print(hp)", "'print' not defined"),
    ],
)
def test_a_faulty_formula_is_refused(tuned, formula, message):
    with pytest.raises(eh.InputError, match=message):
        tuned("damage,kind", "10,big", "10,small", formula)
