"""Tables that resemble another kind: multipliers, rates without draws, stats and wrong letters."""

import json

import pytest

import evenhand as eh
from evenhand.reading.records import read_weights
from evenhand.reading.stats import read_stats

TYPES = ",Ember,Tide,Moss,Stone; Ember,W,W,S,_; Tide,S,_,W,S; Moss,_,S,W,_; Stone,S,_,_,_"


def types(weak, strong, blank=""):
    header, body = TYPES.split("; ", 1)
    spelt = {"W": weak, "S": strong, "_": blank}
    lines = (",".join(spelt.get(x, x) for x in line.split(",")) for line in body.split("; "))
    return "; ".join([header, *lines])


@pytest.mark.parametrize(
    ("spelt", "w", "s"),
    [
        (("0.8", "1.25"), 0.8, 1.25),
        (("0.8", "1.2"), 0.8, 1.2),
        (("½", "2", "-"), 0.5, 2),
        (("0.5x", "10x"), 0.5, 10),
        (("50%", "150%"), 0.5, 1.5),
    ],
)
@pytest.mark.parametrize("gaps", [None, "even"])
def test_a_blank_multiplier_is_1(read, spelt, w, s, gaps):
    game = read(types(*spelt), gaps=gaps)
    assert game.payoffs.tolist() == [[w, w, s, 1], [s, 1, w, s], [1, s, w, 1], [s, 1, 1, 1]]
    assert game.out_of is None
    assert "multipliers from" in game.notes[0]
    assert "7 blanks as 1" in game.notes[1]


def test_multipliers_with_halves_down_the_diagonal_are_no_win_rates(read):
    game = read(",A,B,C; A,0.5,,2; B,2,0.5,; C,,0.5,0.5")
    assert (game.payoffs.tolist(), game.out_of) == ([[0.5, 1, 2], [2, 0.5, 1], [1, 0.5, 0.5]], None)


@pytest.mark.parametrize(
    "text",
    [
        types("0.8", "1.25", "?"),
        types("1", "2"),
        types("0.5", "7"),
        ",X,Y,Z; A,0.3,,2.1; B,1.7,0.9,; C,,2.6,1.4",
        ",X,Y,Z; A,0.5,2,2; B,2,0.5,; C,2,2,0.5",
    ],
    ids=["unknown", "writes 1", "large", "all different", "one blank"],
)
def test_other_blanks_are_gaps_unless_the_cells_are_called_multipliers(read, text):
    with pytest.raises(eh.InputError, match="missing"):
        read(text, symmetric=False)
    assert read(text, cells="multipliers").payoffs[1].tolist().count(1) >= 1


def test_blanks_of_strength_ratios_come_from_the_opposite_cell(read):
    assert read(",A,B,C; A,,2,0.5; B,0.5,,2; C,,0.5,").payoffs[2, 0] == 2


def test_the_guess_of_multipliers_can_be_overridden(read):
    with pytest.raises(eh.InputError, match='7 of 16 matchups.*cells="multipliers"'):
        read(types("0.8", "1.25"), cells="payoffs", gaps="even")


RECORDS = {("A", "B"): (4, 4, 4), ("A", "C"): (50, 40, 10), ("B", "C"): (12, 18, 0)}
SIDES = [
    (row, col, won, sum(record))
    for pair, record in RECORDS.items()
    for (row, col), won in zip((pair, pair[::-1]), record[:2], strict=True)
]
RATES = {
    row: {b: {"win_rate": won / n, "match_count": n} for a, b, won, n in SIDES if a == row}
    for row in "ABC"
}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RATES),
        ",A,B,C; A,,4-8,50-50; B,4-8,,12-18; C,40-60,18-12,",
    ],
    ids=["rates", "scores"],
)
def test_wins_that_fall_short_by_the_draws(read, text):
    with pytest.raises(eh.InputError, match="If the rest are draws, give average=True.$"):
        read(text)
    game = read(text, average=True)
    for (row, col), record in RECORDS.items():
        assert game.counts["ABC".index(row), "ABC".index(col)] == pytest.approx(record)
    assert "in 142 games" in game.notes[0]


def test_a_fixed_number_of_games_may_be_different_games(read):
    with pytest.raises(eh.InputError, match='average=True.*cells="results"'):
        read(",A,B; A,,40% (100); B,30% (100),")


@pytest.mark.parametrize("cells", ["A,,70% (10); B,60% (10),", "A,,40% (10); B,30% (20),"])
def test_records_that_draws_do_not_explain(read, cells):
    with pytest.raises(eh.InputError, match="Correct them"):
        read(f",A,B; {cells}")


@pytest.mark.parametrize(
    "text",
    [
        "name,ws,t,ld,rng,ap; Line troops,4,3,7,24,0; Guard,3,5,8,30,-2; Brutes,3,5,6,18,-1",
        "Unit,M,T,W,Pts; Line troops,6,3,1,60; Guard,5,5,2,95; Brutes,4,5,3,30",
        "Name,Vigor,Might; Otter,80,12; Heron,65,19; Lynx,95,14",
        "Einheit,Leben,Schaden,Tempo; Otter,80,12,1.5; Reiher,65,19,2; Luchs,95,14,1",
        "hero,vigor,dodge,might; Otter,80,15%,12; Heron,65,5%,19; Lynx,95,10%,14",
        "hero,vigor,role,might; Otter,80,tank,12; Heron,65,mage,19; Lynx,95,tank,14",
    ],
)
def test_columns_in_units_of_their_own_are_stats(read, text):
    with pytest.raises(eh.InputError, match='sheet of stats.*evenhand tune.*cells="payoffs"'):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Weapon,Infantry,Tank,Bunker; Rifle,40,8,5; Rocket,25,15,9; Flamer,60,10,12",
        "weapon,infantry,tank,bunker; rifle,40,8,5; rocket,25,15,9; flamer,60,10,12",
        "name,zerg,terran,protoss; Rush,0.7,0.4,0.5; Turtle,0.6,0.3,0.6; Drop,0.65,0.45,0.4",
        "Deck,UW,RG,BR; Aggro,61,35,50; Control,58,41,44; Combo,66,38,57",
        ",Rat,Wolf,Dragon; Knight,300,40,2; Archer,250,55,3; Mage,400,30,5",
        "Hero \\ Foe,rat,wolf,dragon; Knight,300,40,2; Archer,250,55,3; Mage,400,30,5",
    ],
)
def test_charts_between_two_rosters_are_no_stats(read, text):
    assert read(text).payoffs.shape == (3, 3)


@pytest.mark.parametrize(
    ("reader", "text", "advice"),
    [
        (eh.read_game, ",Ax,Bow\nAx,5,é\nBow,4,5", "encoding="),
        (eh.read_game, "winner,loser\n" + "Zoé,Ax\n" * 50_000 + 'Ax,"Zoé', "encoding="),
        (eh.read_duel, "move,opponent_move,dégâts\njab,jab,1", "UTF-8"),
        (eh.read_duel, "move,opponent_move,damage_taken,damage_dealt\njab,jab,1,é", "UTF-8"),
        (eh.read_elements, "deck,card,count\nRush,Imp,é\nWall,Imp,2", "UTF-8"),
        (eh.read_limits, "# Zoé\n[bounds", "UTF-8"),
        (read_weights, "Zoé,a\nAx,b", "UTF-8"),
        (lambda path: read_stats(path, None, None), "name,role\nZoé,a\nAx,b", "UTF-8"),
    ],
    ids=["chart", "large log", "header", "moves", "elements", "limits", "weights", "stats"],
)
def test_an_error_names_the_guessed_encoding(file, reader, text, advice):
    with pytest.raises(eh.InputError, match=rf"Took the text as \S+\. If that guess.*{advice}"):
        reader(file(text.encode("cp1252")))
    with pytest.raises(eh.InputError) as error:
        reader(file(text.replace("é", "e").replace("â", "a")))
    assert "Took the text" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "Card,Cost,Punch,Block,Draw; Jab,1,2,0,1; Hook,2,4,1,0; Duck,1,0,3,1",
        "Name,HP,Grit,Guard,Flair; Knight,9,7,8,3; Archer,6,6,3,7; Mage,5,3,2,5",
        "Weapon,Range,Weight,Kick,Bloom,Sway; AK,6,3,7,4,2; M4,7,3,5,3,3; AWP,9,6,9,1,5",
    ],
)
def test_a_roster_with_few_known_stats_is_no_chart(read, text):
    with pytest.raises(eh.InputError, match="sheet of stats"):
        read(text)
    assert len(read(text, cells="payoffs").rows) == 3


def test_a_roster_against_one_strategy_that_is_named_like_a_stat_is_a_chart(read):
    assert read("Unit,Attack,Wait,Flee; Knight,3,1,2; Archer,2,4,1; Mage,1,2,5").cols[0] == "Attack"
    assert read("Hero,Tank,Damage,Support; Ana,.4,.5,.6; Mei,.5,.6,.4").cols[1] == "Damage"
