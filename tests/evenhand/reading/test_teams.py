"""Logs of teams in every shape give the matches that were written into them."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand as eh
from evenhand.problems.game import matches_of
from evenhand.reading.large import blocks, find

HEROES = ["Ash", "Birch", "Cedar", "Dr. Elm", "Fir", "Gum", "Hazel", "Ivy", "Oak", "Pine", "Yew"]
IDS = {name: str(10 + k) for k, name in enumerate(HEROES)}
ONE_RUN = ",".join(f"pick{k}" for k in range(1, 7))
ROLES = ["top", "mid", "bot"]


def seeded_matches(count=120):
    """Each has the first team, the second, whether the first won, and two bans."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        drawn = rng.permutation(HEROES).tolist()
        first, second = drawn[:3], drawn[3:6]
        yield first, second, bool(rng.random() < (0.8 if "Ash" in first else 0.4)), drawn[6:8]


MATCHES = list(seeded_matches())


def table(header, line, matches=MATCHES):
    lines = (line(k, *match) for k, match in enumerate(matches))
    rows = [row for own in lines for row in (own if isinstance(own[0], list) else [own])]
    frame = pd.DataFrame(rows, columns=header.split(",") if header else None)
    return frame.to_csv(index=False, header=bool(header))


def ids(team):
    return [IDS[name] for name in team]


def signs(first, second):
    return [(name in first) - (name in second) for name in HEROES]


def player_lines(k, first, second, won, bans):
    return [
        [f"m{k}", f"u{(3 * k + slot + 7 * side) % 40}", ["Blue", "Red"][side], name, bans[side], w]
        for side, (team, w) in enumerate([(first, won), (second, not won)])
        for slot, name in enumerate(team)
    ]


def numbered(*patterns):
    return ",".join(pattern.format(k) for pattern in patterns for k in (1, 2, 3))


def by_role(*patterns):
    return ",".join(pattern.format(role) for pattern in patterns for role in ROLES)


def slots(result):
    return lambda k, a, b, won, bans: [*a, *b, result(won)]


SHAPES = {
    "numbered": table(numbered("team1_hero{}", "team2_hero{}") + ",winner", slots(lambda w: 2 - w)),
    "side last": table(
        numbered("hero{}_team1", "hero{}_team2") + ",winner", slots(lambda w: 2 - w)
    ),
    "roles": table(by_role("blue_{}", "red_{}") + ",winner", slots(lambda w: ["red", "blue"][w])),
    "red's result": table(by_role("blue_{}", "red_{}") + ",red_win", slots(lambda w: int(not w))),
    "enemies": table(numbered("hero{}", "enemy{}") + ",result", slots(lambda w: "LW"[w])),
    "unknown sides": table(numbered("north_{}", "south_{}") + ",north_win", slots(bool)),
    "letters": table(numbered("a{}", "b{}") + ",winner", slots(lambda w: "BA"[w])),
    "one run": table(ONE_RUN + ",winner", slots(lambda w: 2 - w)),
    "initials": table(numbered("r{}_hero", "d{}_hero") + ",radiant_win", slots(bool)),
    "sides of its own": table(
        numbered("order_god{}", "chaos_god{}") + ",winner", slots(lambda w: ["Chaos", "Order"][w])
    ),
    "a result that is a side": table(
        numbered("A{}-weapon", "B{}-weapon") + ",win", slots(lambda w: ["bravo", "alpha"][w])
    ),
    "slots beside their teams": table(
        "id,blue_team,red_team," + numbered("blue_{}", "red_{}") + ",blue_win",
        lambda k, a, b, w, _: [k, f"T{k % 5}", f"U{k % 7}", *a, *b, w],
    ),
    "leads": table(
        numbered("p1_mon{}", "p2_mon{}") + ",p1_lead,p2_lead,winner",
        lambda k, a, b, w, _: [*a, *b, a[1], b[2], 2 - w],
    ),
    "the list that won": table(
        "team1,team2,winner", lambda k, a, b, w, _: list(map("|".join, (a, b, a if w else b)))
    ),
    "signs and wins": table(
        "win," + ",".join(HEROES), lambda k, a, b, w, _: [2 * w - 1, *signs(a, b)]
    ),
    "players and their teams' lines": table(
        "gameid,side,champion,pick1,pick2,pick3,opp_kills,result",
        lambda k, a, b, w, _: [
            line
            for side, team, won in (("Blue", a, w), ("Red", b, not w))
            for line in [
                *([k, side, x, "", "", "", k % 9, int(won)] for x in team),
                [k, side, "", *team, k % 9, int(won)],
            ]
        ],
    ),
    "lines of bans": table(
        "match,action,team,hero,win",
        lambda k, a, b, w, bans: [
            *([x[0], "pick", x[2], x[3], x[5]] for x in player_lines(k, a, b, w, bans)),
            [f"m{k}", "ban", "Blue", bans[0], w],
        ],
    ),
    "flags of picks": table(
        "match,is_pick,hero,is_winner",
        lambda k, a, b, w, bans: [
            *([k, True, x, w == (x in a)] for x in a + b),
            [k, False, bans[0], w],
        ],
    ),
    "a colour a player": table(
        "id,game_id,color,civ,won",
        lambda k, a, b, w, _: [
            [6 * k + n, k, f"c{n}", x, w == (x in a)] for n, x in enumerate(a + b)
        ],
    ),
    "series of maps": table(
        "match_id,map,team,agent,win",
        lambda k, *match: [
            [k // 3, f"M{k % 3}", x[2], x[3], x[5]] for x in player_lines(k, *match)
        ],
    ),
    "roles on a line a side": table(
        "match,side,top,mid,bot,win",
        lambda k, a, b, w, _: [
            [k, "blue", *a, "Win" if w else "Fail"],
            [k, "red", *b, "Fail" if w else "Win"],
        ],
    ),
    "JSON of an API": json.dumps(
        [
            {
                "metadata": {"matchId": f"EUW_{k}"},
                "info": {
                    "participants": [{"champion": x, "win": w == (x in a)} for x in a + b],
                    "teams": [{"teamId": 100}, {"teamId": 200}],
                },
            }
            for k, (a, b, w, _) in enumerate(MATCHES)
        ]
    ),
    "no header": table("", slots(lambda w: 2 - w)),
    "winners first": table(
        numbered("winner_{}", "loser_{}"), lambda k, a, b, won, _: [*a, *b] if won else [*b, *a]
    ),
    "interleaved": table(
        "home_1,away_1,home_2,away_2,home_3,away_3,home_score,away_score",
        lambda k, a, b, won, _: [*np.column_stack([a, b]).ravel(), 5 + won, 6 - won],
    ),
    "bans and the best": table(
        numbered("blue_pick{}", "red_pick{}") + ",blue_ban1,red_ban1,mvp_hero,blue_win",
        lambda k, a, b, won, bans: [*a, *b, *bans, a[0], won],
    ),
    "named teams": table(
        "blue_team,red_team," + numbered("blue_hero{}", "red_hero{}") + ",winner",
        lambda k, a, b, won, _: [
            f"T{k % 5}",
            f"U{k % 7}",
            *a,
            *b,
            f"T{k % 5}" if won else f"U{k % 7}",
        ],
    ),
    "ids": table(
        numbered("radiant_{}", "dire_{}") + ",radiant_win",
        lambda k, a, b, won, _: [*ids(a), *ids(b), won],
    ),
    "ids and no header": table("", lambda k, a, b, won, _: [*ids(a), *ids(b), 2 - won]),
    "bars": table("team1,team2,winner", lambda k, a, b, w, _: ["|".join(a), "|".join(b), 2 - w]),
    "commas": table("allies,enemies,won", lambda k, a, b, w, _: [", ".join(a), ", ".join(b), w]),
    "printed lists": table("team_a,team_b,winner", lambda k, a, b, w, _: [str(a), str(b), "ba"[w]]),
    "decks of ids": table(
        "winner_cards,loser_cards",
        lambda k, a, b, w, _: [" ".join(ids(team)) for team in ((a, b) if w else (b, a))],
    ),
    "signs": table(
        "result,mode," + ",".join(HEROES), lambda k, a, b, w, _: [2 * w - 1, k % 3, *signs(a, b)]
    ),
    "a line a player": table("match_id,player,side,hero,ban,win", player_lines),
    "no sides": table(
        "match_id,player,hero,win",
        lambda *match: [[x[0], x[1], x[3], x[5]] for x in player_lines(*match)],
    ),
    "the side that won": table(
        "game,team,champion,winner",
        lambda *m: [[x[0], x[2], x[3], ["Red", "Blue"][m[3]]] for x in player_lines(*m)],
    ),
    "one side's result": table(
        "game,side,champion,blue_win",
        lambda *m: [[x[0], x[2], x[3], m[3]] for x in player_lines(*m)],
    ),
    "a line a side": table(
        "match,pick1,pick2,pick3,result", lambda k, a, b, w, _: [[k, *a, int(w)], [k, *b, 1 - w]]
    ),
    "a list a side": table(
        "battle_id,cards,won", lambda k, a, b, w, _: [[k, ";".join(a), w], [k, ";".join(b), not w]]
    ),
    "JSON lists": json.dumps([{"blue": a, "red": b, "blue_won": w} for a, b, w, _ in MATCHES]),
    "both lists in one": json.dumps(
        [{"teams": [a, b], "bans": [[x] for x in bans], "won": w} for a, b, w, bans in MATCHES]
    ),
    "both lists in one, bare": json.dumps([[[a, b], w] for a, b, w, _ in MATCHES]),
    "both lists in a cell": table("teams,result", lambda k, a, b, w, _: [str((a, b)), "LW"[w]]),
    "versus": table(
        "matchup,winner",
        lambda k, a, b, w, _: [f"{'+'.join(a)} vs {'+'.join(b)}", "+".join(a if w else b)],
    ),
    "flags for each side": table(
        ",".join([f"{side}_{x}" for side in ("blue", "red") for x in HEROES]) + ",blue_win",
        lambda k, a, b, w, _: [*(int(x in team) for team in (a, b) for x in HEROES), int(w)],
    ),
    "flags with the side last": table(
        ",".join([f"{x} t{side}" for x in HEROES for side in (2, 1)]) + ",winner",
        lambda k, a, b, w, _: [*(x in team for x in HEROES for team in (b, a)), 2 - w],
    ),
    "lanes": table(
        "match_id,side,opponent_champion,champion,win",
        lambda k, a, b, w, _: [
            [k, side, theirs, ours, won]
            for side, pair, won in (("blue", (a, b), w), ("red", (b, a), not w))
            for ours, theirs in zip(*pair, strict=True)
        ],
    ),
    "OpenDota": table(
        "match_id,player_slot,hero,radiant_win",
        lambda k, a, b, w, _: [[k, n % 3 + 128 * (n > 2), x, w] for n, x in enumerate(a + b)],
    ),
    "bare JSON": json.dumps([[a, b, w] for a, b, w, _ in MATCHES]),
    "JSON objects": json.dumps(
        [
            {"winners": [{"hero": x} for x in ours], "losers": [{"hero": x} for x in theirs]}
            for a, b, w, _ in MATCHES
            for ours, theirs in [(a, b) if w else (b, a)]
        ]
    ),
    "JSON players": json.dumps(
        [
            {"players": [{"hero": x, "team": 1 + (x in b), "win": w == (x in a)} for x in a + b]}
            for a, b, w, _ in MATCHES
        ]
    ),
}


def written(matches=MATCHES):
    """Count each pair of winners and losers."""
    return Counter(
        tuple(frozenset(team) for team in ((a, b) if won else (b, a))) for a, b, won, _ in matches
    )


def kept(game):
    matches, found = matches_of(game), Counter()
    names = [{own: name for name, own in IDS.items()}.get(x, x) for x in matches.names]
    for members, (won, lost, _) in zip(matches.members, matches.results, strict=True):
        first, second = (frozenset(names[k] for k in side if k >= 0) for side in members)
        found[first, second] += won
        found[second, first] += lost
    return +found


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_matches_and_a_layout_that_gives_them_again(shape, file):
    path = file(SHAPES[shape])
    result = eh.read(path)
    assert (result.games, result.team_size, len(result.rows)) == (120, 3, 11)
    assert kept(result._game) == written()
    saved = path.with_suffix(".json")
    saved.write_text(result.to_json())
    assert kept(eh.read_game(path, layout=saved)) == written()


@pytest.mark.parametrize("shape", ["numbered", "ids", "bars", "signs", "a line a player"])
def test_a_large_file_gives_the_same(shape, file, monkeypatch):
    monkeypatch.setattr(find, "LARGE_BYTES", 1000)
    monkeypatch.setattr(blocks, "BLOCK_LETTERS", 5000)
    monkeypatch.delattr("evenhand.reading.games.load")
    header, *lines = SHAPES[shape].splitlines()
    copies = [re.sub("^m", f"m{k}-", line) for k in range(10) for line in lines]
    found = kept(eh.read_game(file("\n".join([header, *copies]))))
    assert found == Counter({pair: 10 * count for pair, count in written().items()})


def test_lists_in_parquet_and_in_a_frame(tmp_path):
    frame = pd.DataFrame([match[:3] for match in MATCHES], columns=["blue", "red", "blue_win"])
    frame.to_parquet(tmp_path / "log.parquet")
    assert kept(eh.read_game(frame)) == kept(eh.read_game(tmp_path / "log.parquet")) == written()


def test_picks_and_raw_win_rates_are_those_of_a_plain_count(file):
    result = eh.read(file(SHAPES["numbered"]))
    games = [won == ("Ash" in a) for a, b, won, _ in MATCHES if "Ash" in a + b]
    ash, oak = result.rows.index("Ash"), result.rows.index("Oak")
    assert (result.picks[ash], result.win_rates[ash]) == (len(games), np.mean(games))
    met = [
        w == ("Ash" in a)
        for a, b, w, _ in MATCHES
        if {"Ash", "Oak"} - {*a} in ({"Ash"}, {"Oak"}) and {"Ash", "Oak"} <= {*a, *b}
    ]
    assert result.payoffs[ash, oak] == pytest.approx((sum(met) + 1) / (len(met) + 2))
    assert "A log of 120 matches between teams of 3, with 11 strategies." in str(result)


@pytest.mark.parametrize("shape", ["ids", "a line a side"])
def test_a_line_of_totals_is_no_match(shape, file):
    width = SHAPES[shape].partition("\n")[0].count(",")
    assert kept(eh.read_game(file(SHAPES[shape] + "Total" + ",999" * width))) == written()


def test_uneven_teams(file):
    matches = [(a[: 1 + k % 3], b, won, bans) for k, (a, b, won, bans) in enumerate(MATCHES)]
    header = numbered("team1_hero{}", "team2_hero{}") + ",winner"
    text = table(header, lambda k, a, b, w, _: [*[""] * (3 - len(a)), *a, *b, 2 - w], matches)
    assert kept(eh.read_game(file(text))) == written(matches)


def test_each_slot_keeps_its_player_and_rating(file):
    header = by_role(
        "blue_{}_champ", "red_{}_champ", "blue_{}", "red_{}", "blue_{}_elo", "red_{}_elo"
    )
    text = table(
        header + ",blue_win",
        lambda k, a, b, won, _: [
            *a,
            *b,
            *(f"p{x}" for x in ids(a + b)),
            *(f"1{x}0" for x in ids(a + b)),
            won,
        ],
    )
    matches = matches_of(eh.read_game(file(text)))
    numbers = np.array([int(IDS[name]) for name in matches.names])[matches.members]
    assert (matches.ratings == 1000 + 10 * numbers).all()
    assert len(set(zip(matches.players.ravel(), numbers.ravel(), strict=True))) == len(HEROES)


def test_matches_with_a_fault_are_skipped_and_named(file):
    lines = SHAPES["a line a player"].splitlines()
    del lines[4:7]
    game = eh.read_game(file("\n".join(lines)))
    assert kept(game) == written(MATCHES[1:])
    assert "Skipped 1 match with only one side. The first is 'm0', on line 2." in game.notes


def test_a_condition_keeps_whole_matches(file):
    game = eh.read_game(file(SHAPES["a line a player"]), where=["hero!=Ash"])
    assert kept(game) == written([x for x in MATCHES if "Ash" not in x[0] + x[1]])


def test_a_free_for_all_is_refused(file):
    text = table("match,team,hero,win", lambda k, a, *_: [[k, t, a[t], t == 0] for t in range(3)])
    with pytest.raises(eh.InputError, match="120 matches with more than two sides"):
        eh.read_game(file(text))


def advised(message):
    return message.strip().removesuffix(".").split(" Give ")[-1].split(", or else ")


def test_names_in_an_ignored_column_are_asked_about_and_each_answer_reads(file):
    header = "p1_char,p2_char,p1_assist,p2_assist,winner"
    path = file(table(header, lambda k, a, b, w, _: [a[0], b[0], a[1], b[1], 2 - w], MATCHES))
    with pytest.raises(eh.InputError, match="the same names are under 'p1_assist'") as raised:
        eh.read_game(path)
    teams, duels = (
        eh.read(path, roles=json.loads(x.removeprefix("roles=")), gaps=gaps)
        for x, gaps in zip(advised(str(raised.value)), (None, "even"), strict=True)
    )
    assert kept(teams._game) == written([(a[:2], b[:2], w, _) for a, b, w, _ in MATCHES])
    assert duels.team_size == 1


def test_the_command_line_asks_in_its_own_flags(command, file):
    header = "match,player,civ,leader,won"
    path = file(table(header, lambda k, a, b, w, _: [[k, "u", *a[:2], w], [k, "v", *b[:2], not w]]))
    asked = command("read", path)
    answers = list(map(shlex.split, advised(asked.stderr)))
    assert [words[1] for words in answers] == ["row=civ", "row=leader"]
    for words in answers:
        assert command("read", path, "--gaps", "even", *words).returncode == 0


def answers_to(path, question):
    """Return the matches that each answer to the reader's question gives."""
    with pytest.raises(eh.InputError, match=question) as raised:
        eh.read_game(path)
    answers = map(json.loads, re.findall(r"roles=(\{.*?\})", str(raised.value)))
    return [kept(eh.read_game(path, roles=roles)) for roles in answers]


PAIRS = [(a[:2], b[:2], won, bans) for a, b, won, bans in MATCHES]


@pytest.mark.parametrize(
    "header", ["char1a,char1b,char2a,char2b", "p1_t1,p2_t1,p1_t2,p2_t2", "a_p1,a_p2,b_p1,b_p2"]
)
def test_which_of_two_ordinals_is_the_side(header, file):
    path = file(table(header + ",winner", slots(lambda w: 2 - w), PAIRS))
    assert kept(eh.read_game(path)) == written(PAIRS)


def test_headings_that_leave_the_sides_open_are_asked_about(file):
    header = "char1,char2,assist1,assist2,winner"
    text = table(header, lambda k, a, b, w, _: [a[0], b[0], a[1], b[1], 2 - w], PAIRS)
    assert written(PAIRS) in answers_to(file(text), "leave a choice")


@pytest.mark.parametrize("header", [ONE_RUN + ",winner", ""])
def test_halves_are_taken_with_a_note_unless_turns_fit_better(header, file):
    matches = list(seeded_matches(900))
    game = eh.read_game(file(table(header, slots(lambda w: 2 - w), matches)))
    assert any("the first half is taken as the first team" in note for note in game.notes)
    text = table(header, lambda k, a, b, w, _: [*np.column_stack([a, b]).ravel(), 2 - w], matches)
    assert answers_to(file(text), "far better")[0] == written(matches)


def test_bans_without_a_header_are_asked_about(file):
    matches = list(seeded_matches(900))
    text = table("", lambda k, a, b, w, bans: [*bans, *a, *b, 2 - w], matches)
    with pytest.raises(eh.InputError, match="may be bans"):
        eh.read_game(file(text))


def test_one_deck_is_not_cut_into_two_teams(file):
    text = table("card1,card2,card3,card4,win", lambda k, a, b, w, bans: [*a, bans[0], w])
    with pytest.raises(eh.InputError, match="one team without its opponents"):
        eh.read_game(file(text))


def test_a_side_of_four_on_each_line_is_not_cut_in_two(file):
    matches = [([*a, bans[0]], [*b, bans[1]], w, ()) for a, b, w, bans in MATCHES]
    header = "match,hero1,hero2,hero3,hero4,win"
    text = table(header, lambda k, a, b, w, _: [[k, *a, w], [k, *b, not w]], matches)
    assert kept(eh.read_game(file(text))) == written(matches)


def test_a_side_without_any_list_is_refused(file):
    with pytest.raises(eh.InputError, match="No line has two teams"):
        eh.read_game(file('blue,red,blue_win\n,"[1, 2]",1'), roles={"row": "blue", "col": "red"})


def test_one_against_three(file):
    matches = [(a[:1], b, won, bans) for a, b, won, bans in MATCHES]
    line = slots(lambda w: "killer" if w else "survivors")
    text = table(f"killer,{numbered('survivor{}')},winner", line, matches)
    assert kept(eh.read_game(file(text))) == written(matches)


@pytest.mark.parametrize("shape", ["ids", "red's result", "printed lists", "a line a player"])
def test_a_header_that_comes_again(shape, file):
    header, *lines = SHAPES[shape].splitlines()
    text = "\n".join([header, *lines[:60], header, *lines[60:]])
    assert kept(eh.read_game(file(text))) == written()


def test_matches_that_share_an_id_are_not_merged(file):
    text = table("match,player,side,hero,ban,win", lambda k, *match: player_lines(k % 60, *match))
    with pytest.raises(eh.InputError, match="match 'm0' come again on line 362"):
        eh.read_game(file(text))


def test_lines_of_players_in_any_order(file):
    matches = list(seeded_matches(1500))
    header, *lines = table("match,player,side,hero,ban,win", player_lines, matches).splitlines()
    lines.sort(key=lambda line: line.split(",")[3])
    assert kept(eh.read_game(file("\n".join([header, *lines])))) == written(matches)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("p1,p2,winner", "[{0} Aggro],[{1} Aggro],{2}"),
        ("p1,p2,winner", "{0} | {0}x,{1} | {1}x,{2}"),
        ("p1,p2,winner,round1,round2,round3,round4", "{0},{1},{2},KO,{2}x,KO,Time"),
        ("deck,opponent,winner,cards,opponent_cards", "{0},{1},{2},x|{0}|y,{1}|y|z"),
    ],
)
def test_duels_that_resemble_teams(header, line, file):
    games = [(a[0], b[0], 2 - w) for a, b, w, _ in seeded_matches(400)]
    text = "\n".join([header, *(line.format(*game) for game in games)])
    result = eh.read(file(text), gaps="even")
    assert (result.team_size, len(result.rows)) == (1, len(HEROES))


def test_wins_that_fall_short_by_the_draws_are_first_offered_an_average(read):
    log = "deck,opponent,wins,games; A,B,4,10; B,A,4,10; A,C,7,12; C,A,2,12; B,C,5,9; C,B,3,9"
    with pytest.raises(eh.InputError, match=r"are draws, give average=True.*cells="):
        read(log)
    assert read(log, average=True).counts[0, 1].tolist() == [4, 4, 2]


def test_a_winner_of_0_or_1_is_asked_about(file):
    path = file(table(numbered("a_pick{}", "b_pick{}") + ",winner", slots(lambda w: 1 - w)))
    with pytest.raises(eh.InputError, match="log of teams of 3"):
        eh.read_game(path)
    assert kept(eh.read_game(path, cells="sides")) == written()


def test_a_layout_of_format_1_opens(file):
    layout = Path(__file__).parents[2] / "data" / "layout_format_1.json"
    assert kept(eh.read_game(file(SHAPES["letters"]), layout=layout)) == written()


def test_a_saved_layout_can_be_corrected(file):
    path = file(
        table(numbered("a{}", "b{}") + ",winner,toss", lambda k, a, b, w, _: [*a, *b, "a", 2 - w])
    )
    layout = eh.read(path).layout
    assert kept(eh.read_game(path, layout=layout, roles={"winner": "toss"})) == written()


def test_a_saved_reading_of_teams_is_not_taken_for_a_chart(file):
    with pytest.raises(eh.InputError, match="not its matches"):
        eh.read_game(file(eh.read(file(SHAPES["bars"])).to_json()))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"rows": "a1"}, "Did you mean 'row'"),
        ({"winner": "winner"}, "names no strategies"),
        ({"row": "a1..a3", "col": "a3..b3"}, "two roles"),
        ({"row": "a1", "col": "b1", "winner": "winner", "side": "a2"}, "side does not go"),
        ({"row": "a1..a3", "col": "b1..b9"}, "no column called 'b9'"),
    ],
)
def test_roles_that_make_no_reading_are_refused(roles, message, file):
    with pytest.raises(eh.InputError, match=message):
        eh.read_game(file(SHAPES["letters"]), roles=roles)


def test_signs_that_are_misspelled_are_not_taken_for_a_duel(file):
    header = "result," + ",".join(map(str, range(1, 12)))
    text = table(header, lambda k, a, b, won, _: [won, *signs(a, b)]).replace("-1", "(1)")
    with pytest.raises(eh.InputError, match="seems to be|unclear"):
        eh.read_game(file(text))


def test_a_log_of_numbers_is_not_a_chart(file):
    text = table("", lambda k, a, b, won, _: [IDS[a[0]], IDS[b[0]], int(won)])
    with pytest.raises(eh.InputError, match="seems to be a log"):
        eh.read_game(file(text))


DUELS = "A,B,1; B,A,1; A,B,1; A,C,2; C,B,2; Chun-Li,A,1; B,Chun-Li,2; C,Chun-Li,1"
GAMES = [line.split(",") for line in DUELS.split("; ")]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("matchup,winner", "{0} vs {1},{2}"),
        ("game,winner", "{0} vs. {1},{2}"),
        ("matchup,winner", "{0}-{1},{2}"),
        ("1pChara,2pChara,winResult", "{0},{1},{2}"),
        ("p1,p2,winner,wr,lr", "{0},{1},{2},1500,1400"),
    ],
)
def test_other_ways_to_write_a_duel(header, form, read):
    expected = read(f"p1,p2,winner; {DUELS}")
    game = read("; ".join([header, *(form.format(*game) for game in GAMES)]))
    assert (game.rows, game.counts.tolist()) == (expected.rows, expected.counts.tolist())


def test_byes_and_unknown_opponents_are_skipped_unless_they_are_renamed(read):
    log = f"p1,p2,winner; {DUELS}; A,BYE,1; Unknown,A,1"
    assert read(log).rows == ("A", "B", "C", "Chun-Li")
    assert "Unknown" in read(log, rename={"Unknown": "Unknown"}, gaps="even").rows


@pytest.mark.parametrize("columns", [None, "a,b,wins,total"])
def test_a_total_is_never_the_losses(columns, read):
    game = read("a,b,wins,total; 1,2,7,10; 1,3,2,10; 2,3,5,20", columns=columns)
    assert game.counts[0, 1].tolist() == [7, 3, 0]


def test_a_guess_does_not_take_a_column_that_the_user_has_named(read):
    lines = [f"{'AB'[k % 3 == 0]},{'BA'[k % 3 == 0]},{1500 + k},{1490 + 2 * k}" for k in range(30)]
    game = read("; ".join(["winner,loser,wr,lr", *lines]), ratings=["wr", "lr"])
    assert (game.rows, game.counts[0, 1].tolist()) == (("B", "A"), [10, 20, 0])


@pytest.mark.parametrize(
    "text",
    [
        "Hero,Wins,Losses; A,60,40; B,90,110; C,25,25",
        "champion,role,games,winrate; A,top,50,70; A,mid,50,50; B,top,200,45; C,mid,50,50",
    ],
)
def test_records_against_the_field(text, file):
    result = eh.read(file(text.replace("; ", "\n")))
    assert result.picks.tolist() == [100, 200, 50]
    assert result.win_rates.tolist() == pytest.approx([0.6, 0.45, 0.5])


def test_advice_rests_on_the_last_patch_unless_others_are_chosen(read):
    log = "patch,winner,loser; 1.10,A,B; 1.9,B,A; 1.9,B,A; 1.10,A,B; 1.10,B,A"
    assert read(log).counts[0, 1].tolist() == [2, 3, 0]
    assert matches_of(read(log)).records.tolist() == [[2, 1, 0], [1, 2, 0]]
    assert matches_of(read(log, where=["patch=1.9,1.10"])).results.sum() == 5


def lanes(k, first, second, won, _):
    ours = [[k, a, b, won] for a, b in zip(first, second, strict=True)]
    return ours + [[k, b, a, not won] for _, a, b, _ in ours]


def test_lanes_without_sides_are_asked_about(file):
    header = "match_id,champion,opponent_champion,win"
    both = file(table(header, lanes))
    with pytest.raises(eh.InputError, match="lane's opponent") as error:
        eh.read(both)
    offered = [json.loads(x) for x in re.findall(r"roles=(\{.*?\})", str(error.value))]
    found = [
        eh.read(both, roles=roles, gaps=None if "match" in roles else "even") for roles in offered
    ]
    assert [(x.team_size, x.games) for x in found] == [(3, 120), (1, 360)]
    with pytest.raises(eh.InputError, match="only one team of each match"):
        eh.read(file(table(header, lambda *match: lanes(*match)[:3])))


def test_the_games_of_sets_are_no_lanes(file):
    def games(k, first, second, won, _):
        return [[k, first[0], second[n], won or n == 1] for n in range(3)]

    result = eh.read(file(table("match_id,champion,opponent_champion,win", games)), gaps="even")
    assert (result.team_size, result.games) == (1, 360)


def test_flags_of_feats_are_no_teams(file):
    feats = [f"{side}_first_{x}" for side in ("blue", "red") for x in ("blood", "tower", "baron")]

    def line(k, first, second, won, _):
        return [*(k >> n & 1 for n in range(3)), *(~k >> n & 1 for n in range(3)), int(won)]

    with pytest.raises(eh.InputError):
        eh.read(file(table(",".join([*feats, "blue_win"]), line)))


@pytest.mark.parametrize("rates", [("60%", "40%"), (60, 40)])
def test_the_scale_of_records(read, rates):
    game = read("hero,win rate,games; A,{},1000; B,{},1000".format(*rates), out_of=100, prior=0)
    assert matches_of(game).records.tolist() == [[600, 400, 0], [400, 600, 0]]
    assert (game.out_of, game.payoffs[0, 1]) == (100, pytest.approx(100 * 9 / 13))


@pytest.mark.parametrize(
    "text", ["hero,win rate,games; A,6,10; B,4,10", "deck,opponent,win rate,games; A,B,6,10"]
)
def test_rates_up_to_10_are_not_taken_for_percentages(read, text):
    with pytest.raises(eh.InputError, match="give the scale with out_of"):
        read(text, cells="counts")
    counts = read(text, cells="counts", out_of=10)
    assert counts.payoffs[0, -1] > 5


def test_duels_with_a_line_for_each_side_note_their_mirrors(read):
    game = read("match,deck,win; 1,A,1; 1,B,0; 2,A,0; 2,A,1; 3,B,1; 3,A,0")
    assert "Left 1 game of mirror matches out of the chart." in game.notes


def test_a_typo_among_flags_is_named(file):
    with pytest.raises(eh.InputError, match=r"Line 2 has 'l' under 'blue_Ash'"):
        eh.read(file(re.sub(r"\n[01]", "\nl", SHAPES["flags for each side"], count=1)))


def test_remarks_beside_records_are_no_opponents(read):
    game = read("Hero,Win rate,Pick rate,Status; A,60%,20%,new; B,45%,10%,old; C,50%,5%,old")
    assert game.rows == game.cols == ("A", "B", "C")
