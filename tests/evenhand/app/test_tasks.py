"""The page's tasks, run in this process."""

import json
import shlex
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import evenhand as eh
from evenhand.app import examples, saved
from evenhand.app.forms import OFFERED, Question, file_key, fillable
from evenhand.app.tasks.context import Context
from evenhand.app.tasks.worker import run_task
from evenhand.app.uploads import Uploads

STORED = Path(__file__).parents[2] / "data" / "stored"
NAME = 'O\'Neil "$(x)"'  # It must stay text in a shell, in Python and in TOML.
FILES = {
    "chart.csv": ',Ax,"O\'Neil ""$(x)""",7\nAx,5,7,6\n"O\'Neil ""$(x)""",3,5,6\n7,4,4,5\n',
    "equals.csv": ",x=1,id\nx=1,5,7\nid,3,5\n",
    "ratios.csv": ",A,B\nA,1,4\nB,0.25,1\n",
    "log.csv": "patch,winner,loser\n" + "1,A,B\n1,A,B\n1,B,A\n2,A,B\n2,B,A\n" * 20,
    "weights.csv": 'name,weight\nAx,2\n"O\'Neil ""$(x)""",1\n7,1\n',
    "limits.toml": "[[lock]]\nname = 'Ax'\n",
    "coin.csv": "move,opponent_move,probability,damage_taken,damage_dealt\n"
    "jab,jab,0.5,0,1\njab,jab,0.5,1,0\n",
    "moves.csv": "fighter,opponent,move,opponent_move,probability,damage_taken,damage_dealt\n"
    "Big,Small,jab,jab,0.5,0,1\nBig,Small,jab,jab,0.5,1,0\n",
    "fighters.csv": "fighter,hp,min_hp,max_hp\nBig,5,2,5\nSmall,2,2,2\n",
    "past.csv": "patch,name,hp,damage\n1,A,12,3\n1,B,9,3\n2,A,9,3\n2,B,9,3\n",
    "units.csv": "name,hp,damage,cost\nOgre,9,3,2\nImp,4,2,1\n",
}
# A word that is a key of FILES is uploaded.
QUESTIONS = [
    ("balance", {"game": "chart.csv", "lock": [[f"{NAME}=0.1"]], "bounds": [["-0.3", "inf"]]}),
    ("balance", {"game": "chart.csv", "tie": [["7", NAME]], "limits": "limits.toml"}),
    ("balance", {"game": "chart.csv", "row_weights": "weights.csv", "symmetric": False}),
    ("balance", {"game": "chart.csv", "buffs_only": True, "bound": [["7", "-0.1", "0"]]}),
    ("balance", {"game": "log.csv", "where": "patch=1", "rename": "A=Ax", "samples": "0"}),
    ("balance", {"game": "equals.csv", "lock": "x=1="}),
    ("nash", {"game": "chart.csv", "rates": [["Ax", "0", "30%"]], "refine": True}),
    ("edit", {"game": "chart.csv", "bounds": [["2", "8"]], "prices": [["Ax", "*", "3"]]}),
    ("review", {"before": "log.csv", "where_before": "patch=1", "where_after": "patch=2"}),
    ("duel", {"moves": "coin.csv", "hp": [["2", "3"]], "col_mix": "1", "rounds": "2"}),
    ("roster", {"moves": "moves.csv", "fighters": "fighters.csv", "lock": "Big=3"}),
    ("tune", {"stats": "past.csv", "history": "log.csv", "roles": [["winner=2"], ["loser=3"]]}),
    ("tune", {"stats": "units.csv", "formula": "hp*damage/cost", "within": "5%", "check": True}),
    ("tune", {"stats": "units.csv", "formula": "hp*damage/cost", "vary": [["hp", "50%,200%"]]}),
]


@pytest.fixture
def context(command, tmp_path):
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    (tmp_path / "uploads").mkdir()
    return Context(Uploads(tmp_path / "uploads"), {})


def filled(context, form):
    def uses(given):
        if not isinstance(given, str):
            return given
        return [[context.uploads.add_copy(Path(given)) if given in FILES else given]]

    return {key: uses(given) for key, given in form.items()}


def run(context, task, job, form, **more):
    request = {"task": task, "job": job, "form": filled(context, form), **more}
    outcome = json.loads(json.dumps(run_task(context, request, Path("stop")), allow_nan=False))
    return outcome.get("value", outcome)


def answer_in(document):
    return {key: value for key, value in document.items() if key not in ("notes", "stages")}


def exported(context, job, form, suffix):
    return context.uploads.path(run(context, "export", job, form, suffix=suffix)["file"])


@pytest.mark.parametrize(("job", "form"), QUESTIONS, ids=str)
def test_the_command_and_the_python_give_the_pages_answer(context, command, job, form):
    offers = run(context, "offers", job, form)
    document = exported(context, job, form, ".json").read_text()
    assert str(context.uploads.folder) not in json.dumps(offers) + document
    done = command(*shlex.split(offers["command"])[1:], "--json")
    assert answer_in(json.loads(done.stdout)) == answer_in(json.loads(document))
    names = {}
    exec(offers["python"], names)
    assert answer_in(names["result"].to_dict()) == answer_in(json.loads(document))


def test_the_limits_file_opens_as_the_limits(context):
    form = {"game": "chart.csv", "lock": [["7"], [f"{NAME}=0.1"]], "order": [["7", "Ax"]]}
    form |= {"bounds": [["-1", "inf"]], "nerfs_only": True}
    assert eh.read_limits(exported(context, "balance", form, ".toml")) == [
        eh.Bounds(-1, "inf"),
        eh.Lock("7"),
        eh.Lock(NAME, 0.1),
        eh.Order("7", "Ax"),
        eh.NerfsOnly(),
    ]


def test_the_patched_sheet_and_the_workbook(context):
    job, form = QUESTIONS[-1]
    form = form | {"lock": "Imp"}
    assert exported(context, job, form, ".csv").read_text().split()[1] == "Ogre,5,3,2"
    assert zipfile.is_zipfile(exported(context, job, form, ".xlsx"))


@pytest.mark.parametrize("job", OFFERED)
def test_no_text_from_the_browser_opens_or_writes_a_file(context, job, tmp_path, monkeypatch):
    """Each option in turn is given a path. No job then has it, but as text that names no file."""
    secret = tmp_path / "secret.csv"
    secret.write_text("name,weight\nhidden,1\n")
    usual = next(form for name, form in QUESTIONS if name == job)
    usual = {key: usual[key] for key in usual if key in (file_key(OFFERED[job]), "hp", "fighters")}
    opened = []
    monkeypatch.setattr("evenhand.reading.formats.load.stored", opened.append)
    for key, option in OFFERED[job].options.items():
        form = filled(context, usual | {key: [[str(secret)] * option.word_count]})
        try:
            question = Question.of(OFFERED[job], form, context.uploads, {})
        except eh.InputError:
            continue
        assert not option.is_trusted
        assert not option.is_output
        assert not any(map(eh.reading.is_file, option.files_in(question.given[key])))
    assert opened == []


def test_options_that_reach_outside_are_not_on_the_page():
    on_the_page = {key for job in OFFERED.values() for key in fillable(job)}
    assert not on_the_page & {"simulator", "command", "scheduler", "options", "save", "jobs"}


def test_a_limits_file_may_name_no_other_file(context, tmp_path):
    Path("limits.toml").write_text(f"[elements]\ntable = '{tmp_path / 'chart.csv'}'\n")
    error = run(context, "answer", "balance", {"game": "chart.csv", "limits": "limits.toml"})[
        "error"
    ]
    assert error["places"] == [{"key": "limits", "use": 0}]
    assert "names other files" in error["message"][0]


@pytest.mark.parametrize(
    ("job", "form", "place"),
    [
        ("balance", {"matchup_range": [["4.5", "5.5"]]}, "matchup_range"),
        ("balance", {"bounds": [["-9", "9"]], "max_changes": "1"}, "max_changes"),
        ("nash", {"rates": [["Ax", "0", "0.3"]]}, "rates"),
    ],
)
def test_a_limit_that_binds_is_traced_to_its_option(context, job, form, place):
    Path("chart.csv").write_text(",Ax,B,C\nAx,5,5.4,5.6\nB,4.6,5,6\nC,4.4,4,5\n")
    form = form | ({"row_weights": "1,1,30"} if place == "matchup_range" else {})
    answer = run(context, "answer", job, {"game": "chart.csv", **form})
    assert {one["key"] for one in answer["binding"]} == {place}


def test_rates_that_conflict_are_traced_to_their_uses(context):
    rates = [["Ax", "0.6", "1"], [NAME, "0", "0.9"], ["7", "0.6", "1"]]
    error = run(context, "answer", "nash", {"game": "chart.csv", "rates": rates})["error"]
    assert [one["use"] for one in error["places"]] == [0, 2]


def test_an_edited_ratio_keeps_its_opposite_reciprocal(context):
    cell = {"row": "A", "col": "B", "text": "2", "unit": 1}
    edited = run(context, "edit_cell", "nash", {"game": "ratios.csv"}, **cell)
    game = eh.read_game(context.uploads.path(edited["file"]))
    np.testing.assert_allclose(game.payoffs, [[1, 2], [0.5, 1]])


def test_a_cell_of_a_log_is_edited_in_the_chart_that_was_shown_even_if_the_job_fails(context):
    Path("log.csv").write_text("winner,loser\n" + "A,B\nA,B\nB,A\nB,C\nC,A\nA,C\n" * 5)
    shown = np.array(run(context, "answer", "balance", {"game": "log.csv"})["maps"][0]["cells"])
    cell = {"row": "A", "col": "B", "text": "90%", "unit": 100}
    edited = run(context, "edit_cell", "balance", {"game": "log.csv", "lock": "Nobody"}, **cell)
    shown[0, 1], shown[1, 0] = 90, 10
    game = eh.read_game(context.uploads.path(edited["file"]))
    np.testing.assert_allclose(100 * game.payoffs, shown, atol=0.005)


@pytest.mark.parametrize(
    ("name", "kind"),
    {
        "ssf2t": "CHART",
        "pokemon": "CHART",
        "season": "CHART",
        "street-fight": "MOVES",
        "situations": "MOVES",
        "roster": "ROSTER",
        "units": "STATS",
    }.items(),
)
def test_what_each_example_is(context, name, kind):
    file = examples.opened(name, context.uploads)["file"]
    assert run(context, "identify", "", {}, files=[file])["data"] == kind


@pytest.mark.parametrize(
    ("text", "kind"), [(FILES["units.csv"], "STATS"), (",A,B\nA,5,7\nB,x,5\n", "CHART")]
)
def test_a_stat_sheet_is_told_from_a_chart_with_a_fault(context, text, kind):
    file = context.uploads.add("a.csv", text.encode())
    assert run(context, "identify", "", {}, files=[file])["data"] == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("who,zork,blip,fnord\nOgre,9,2,4\nImp,4,3,3\n", "STATS"),
        (FILES["chart.csv"], "CHART"),
        (FILES["log.csv"], "CHART"),
        (FILES["coin.csv"], "MOVES"),
    ],
    ids=range(4),
)
def test_with_a_simulator_only_a_doubtful_file_is_taken_for_stats(context, text, kind):
    context = Context(context.uploads, {"command": "game"})
    file = context.uploads.add("a.csv", text.encode())
    assert run(context, "identify", "", {}, files=[file])["data"] == kind


def test_stats_by_patch_ask_for_their_log_and_open_together_with_it(context):
    log, past = (context.uploads.add_copy(Path(name)) for name in ("log.csv", "past.csv"))
    found = run(context, "identify", "", {}, files=[log, past])
    assert found == {"data": "STATS", "file": past, "options": {"history": [[log]]}}
    error = run(context, "answer", "tune", {"stats": "past.csv", "formula": "hp"})["error"]
    assert {"text": "History", "key": "history", "uses": None} in error["message"]


def choices_in(message):
    return [(x["key"], x["uses"]) for x in message if isinstance(x, dict) and x["uses"]]


def test_a_workbooks_sheets_are_choices_and_each_has_its_own_kind(context):
    book = openpyxl.Workbook()
    for name in ("units", "coin"):
        sheet = book.create_sheet(name)
        for line in FILES[f"{name}.csv"].split():
            sheet.append(line.split(","))
    book.save("book.xlsx")
    file = context.uploads.add_copy(Path("book.xlsx"))

    def look(reading):
        return run(context, "look", "", {}, file=file, data="CHART", reading=reading)

    looks = [look(dict([choice])) for choice in choices_in(look({})["fault"]["message"])]
    assert [one["likelyData"] for one in looks] == ["STATS", "MOVES"]
    assert "evenhand tune" not in str(looks[0]["fault"])


def test_a_made_up_condition_is_no_choice(context):
    message = run(context, "answer", "review", {"before": "chart.csv"})["error"]["message"]
    assert "where_before" in str(message)
    assert choices_in(message) == []


def test_a_fault_in_a_second_file_is_shown_at_its_option(context):
    error = run(context, "answer", "review", {"before": "chart.csv", "after": "units.csv"})["error"]
    assert (error["places"], error["isAboutFile"]) == ([{"key": "after", "use": 0}], False)


def test_an_edit_does_not_settle_what_a_number_means(context):
    file = context.uploads.add("a.csv", b";C;D\nA;1.200;7\nB;3;5\n")
    lines = [["", "C", "D"], ["A", "1.200", "8"], ["B", "3", "5"]]
    edited = run(context, "edit_table", "", {}, file=file, reading={}, lines=lines)
    with pytest.raises(eh.InputError, match="thousands separator"):
        eh.read_game(context.uploads.path(edited["file"]))


def test_a_simulator_that_fails_leaves_no_file_and_names_none(context):
    Path("fails.py").write_text(
        "calls = iter(range(5))\ndef play(stats, a, b, games, rng):\n    return 0 * next(calls)\n"
    )
    context = Context(context.uploads, {"simulator": "fails.py:play"})
    form = {"stats": "units.csv", "vary": [["hp", "1,10"]]}
    (message,) = run(context, "answer", "tune", form)["error"]["message"]
    assert "StopIteration" in message
    assert "jsonl" not in message
    assert not list(context.uploads.folder.glob("*.jsonl"))


def test_tuning_by_a_formula_opens_on_the_answer(context):
    (headline,), *_ = run(context, "answer", *QUESTIONS[-1])["advice"]
    assert "this patch is better" in headline


def test_a_large_log_shows_its_first_lines_and_roles(context):
    text = "when,hero,enemy,won\n" + "2026-01-01,Ax,Bow,1\n2026-01-02,Bow,Ax,1\n" * 10_000
    file = context.uploads.add("a.csv", text.encode())
    look = run(context, "look", "", {}, file=file, data="CHART", reading={})
    assert (look["isWhole"], look["lines"][1]) == (False, ["2026-01-01", "Ax", "Bow", "1"])
    assert [column["role"] for column in look["columns"]][:3] == [None, "row", "col"]


def test_work_that_was_saved_in_format_1(context):
    opened = saved.opened(STORED / "work_format_1.evenhand", context.uploads)
    work, (scenario,) = opened["work"], opened["scenarios"]
    assert (scenario["name"], scenario["work"]["options"]) == ("No limits", {})
    form = {"game": [[work["file"]]], **work["reading"], **work["options"][work["job"]]}
    standings = run(context, "answer", work["job"], form)["standings"]
    # Ax wins 70% against Bow, which is played thrice as often. Both are locked.
    assert standings["after"]["texts"][0] == "65.0%"


@pytest.mark.parametrize(
    ("index", "message"),
    [('{"format": 2}', "later format"), ('{"format": 1}', "damaged"), ("[", "damaged")],
)
def test_saved_work_that_cannot_be_opened(context, index, message):
    with zipfile.ZipFile("a.evenhand", "w") as archive:
        archive.writestr("work.json", index)
    with pytest.raises(eh.InputError, match=message):
        saved.opened(Path("a.evenhand"), context.uploads)
