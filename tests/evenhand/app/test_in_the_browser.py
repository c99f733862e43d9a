"""The page as a designer uses it, in a real browser. Its numbers are those of the Python call."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from browser import Page, running_app
from processes import has_ended, wait_until
from selenium.webdriver import ActionChains, Keys

import evenhand as eh
from evenhand.app.forms import OFFERED

MARKUP = "<img src=x onerror=alert(1)>"
FILES = {
    "chart.csv": ",Ax,Bow,Club\nAx,5,7,6\nBow,3,5,6\nClub,4,4,5\n",
    "later.csv": ",Ax,Bow,Club\nAx,5,5,5.5\nBow,5,5,5\nClub,4.5,5,5\n",
    "markup.csv": f",{MARKUP},Bow\n{MARKUP},5,7\nBow,3,5\n",
    "gaps.csv": "deck,opponent,won,lost\nA,B,60,40\nB,C,55,45\n",
    "log.csv": "winner,loser\n" + "Ax,Bow\n" * 90 + "Bow,Ax\n" * 10,
    "coin.csv": "move,opponent_move,probability,damage_taken,damage_dealt\n"
    "jab,jab,0.5,0,1\njab,jab,0.5,1,0\n",
    "moves.csv": "fighter,opponent,move,opponent_move,probability,damage_taken,damage_dealt\n"
    "Big,Small,jab,jab,0.5,0,1\nBig,Small,jab,jab,0.5,1,0\n",
    "fighters.csv": "fighter,hp,min_hp,max_hp\nBig,5,2,5\nSmall,2,2,2\n",
    "units.csv": "name,stat,value,min,max,step\nOgre,power,9,1,10,1\nImp,power,4,,,\n",
    "slow.py": "import os, pathlib, time\n"
    "def play(stats, a, b, games, rng):\n"
    "    pathlib.Path(f'pid-{os.getpid()}').touch()\n"
    "    while not os.path.exists('go'):\n"
    "        time.sleep(0.02)\n"
    "    return rng.binomial(games, stats[a]['power'] / (stats[a]['power'] + stats[b]['power']))\n",
}
# By job: the files, what is then typed or picked, the Python call, and a number that is shown.
JOBS = {
    "balance": (
        ["chart.csv"],
        {"bounds-0-0": "-0.2", "bounds-0-1": "0.2"},
        lambda: eh.balance(eh.read_game("chart.csv"), limits=eh.Bounds(-0.2, 0.2)),
        lambda result: f"{result.row_after[0] / 10:.1%}",
    ),
    "nash": (
        ["chart.csv"],
        {"rates-0-0": "Ax", "rates-0-1": "0", "rates-0-2": "37%"},
        lambda: eh.nash(eh.read_game("chart.csv"), rates={"Ax": (0, 0.37)}),
        lambda result: f"{result.row_strategy[1]:.1%}",
    ),
    "edit": (
        ["chart.csv"],
        {"keep-0-0": "Ax", "keep-0-1": "Bow"},
        lambda: eh.edit(eh.read_game("chart.csv"), keep=[("Ax", "Bow")]),
        lambda result: f"{result.payoffs[0, 2]:g}",
    ),
    "review": (
        ["chart.csv"],
        {"after-0-0 + input": Path("later.csv")},
        lambda: eh.review("chart.csv", "later.csv"),
        lambda result: f"{result.after[0]:.1%}",
    ),
    "duel": (
        ["coin.csv"],
        {"hp-0-0": "1", "hp-0-1": "3"},
        lambda: eh.solve_duel(eh.read_duel("coin.csv"), (1, 3)),
        lambda result: f"{result.win:.1%}",
    ),
    "roster": (
        ["fighters.csv", "moves.csv"],
        {},
        lambda: eh.balance_roster(eh.read_roster("moves.csv", "fighters.csv")),
        lambda result: f"{result.win_rates_before[0]:.1%}",
    ),
    "tune": (
        ["units.csv"],
        {"formula-0-0": "power"},
        lambda: eh.tune("units.csv", "power"),
        lambda result: f"{result.win_rates_before[0]:.1%}",
    ),
}


@pytest.fixture(scope="module")
def address():
    with running_app() as (address, _):
        yield address


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    return tmp_path


@pytest.fixture
def page(browser, address, folder):
    """A tab with no work in it. It keeps its id, and so its warm worker."""
    page = Page(browser, browser.downloads)
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    if browser.current_url == address:
        browser.execute_script("sessionStorage.clear()")
    page.visit(address)
    browser.get_log("browser")
    yield page
    assert [one["message"] for one in browser.get_log("browser")] == []


def comparable(document):
    """A result's JSON without its times, and without its notes, which spell options differently."""
    kept = json.loads(re.sub(r'"seconds": [^,]*', '"seconds": null', document))
    return {key: value for key, value in kept.items() if key != "notes"}


def standings(page, column):
    """By name, the texts in a column of numbers: 0 before the patch, and 1 after it."""
    numbers = np.reshape(page.texts(".standings td.number"), (-1, 3))[:, column].tolist()
    return dict(zip(page.texts(".standings tbody th"), numbers, strict=True))


def test_every_job_is_driven():
    assert JOBS.keys() == OFFERED.keys()


@pytest.mark.parametrize("job", JOBS)
def test_from_a_file_to_a_download(job, page, folder):
    files, typed, call, shown = JOBS[job]
    page.open(*(folder / name for name in files))
    page.click(f"#job-{job}")
    for box, value in typed.items():
        if isinstance(value, Path):
            page.find(f"#option-{box}").send_keys(str(folder / value))
            page.find("#headline")
        else:
            page.type(f"#option-{box}", value)
    expected = call()
    assert page.text("#problem") == ""
    assert shown(expected) in page.text("#screen")
    page.click("#screen-take")
    assert comparable(page.download("#take-json").read_text()) == comparable(expected.to_json())


def test_locks_and_handicaps_by_hand_can_be_undone_and_survive_a_reload(page, folder):
    page.open(folder / "chart.csv")
    assert standings(page, 1) == {"Ax": "50.0%", "Bow": "50.0%", "Club": "50.0%"}
    page.click("#lock-all")
    locked = {"Ax": "60.0%", "Bow": "46.7%", "Club": "43.3%"}
    assert standings(page, 1) == locked
    page.type("#setting-0", "0.8473")  # The log of 7/3, which evens Ax against Bow.
    against_club = 1.5 / (1.5 + 7 / 3)
    assert standings(page, 1)["Ax"] == f"{(1 + against_club) / 3:.1%}"
    page.find("#maps-0").send_keys(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    assert "Ax against Bow: Before 70.0%, After 50.0%" in page.text(".readout")
    page.browser.refresh()
    page.settle()
    assert standings(page, 1)["Ax"] != locked["Ax"]
    page.click("#undo")
    assert standings(page, 1) == locked


def test_an_edited_cell_changes_its_opposite_and_leaves_the_file(page, folder):
    page.open(folder / "chart.csv")
    page.find("#maps-0").send_keys(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    page.type("#maps-cell", "140", settle=False)
    assert "from 0% to 100%" in page.until(lambda: page.text(".readout .mark"))
    page.type("#maps-cell", "40", settle=False)
    page.until(lambda: page.text("#tab-data") == "chart-edited.csv")
    page.settle()
    assert standings(page, 0) == {"Ax": "50.0%", "Bow": "56.7%", "Club": "43.3%"}
    assert page.browser.switch_to.active_element.get_property("id") == "maps-cell"
    assert (folder / "chart.csv").read_text() == FILES["chart.csv"]


def test_limits_that_bind_or_conflict_show_where_they_were_set(page, folder):
    page.open(folder / "chart.csv")
    page.type("#option-bounds-0-0", "-0.3")
    assert "Fill in each" in page.text("#option-bounds-0[data-mark=error]")
    page.type("#option-bounds-0-1", "0.3")
    assert "Ax at most 0.3" in page.text("#option-bounds-0[data-mark=binds]")
    page.click("#lock-1")
    page.type("#setting-0", "2")
    marked = page.browser.execute_script(
        "return [...document.querySelectorAll('[data-mark=error]')].map((x) => x.id)"
    )
    assert marked == ["option-bounds-0", "option-lock-1"]  # The lock on Bow is not at fault.
    assert "can't all hold" in page.text("#problem")
    assert page.find("#lock-0").is_selected()
    page.click("#free-all")
    assert page.text("#problem") == ""


def test_no_key_or_click_is_lost_when_the_page_is_drawn_again(page, folder):
    page.open(folder / "chart.csv")
    page.type("#option-within-0-0", "4%")
    page.click("#lock-2")
    box = page.find("#option-within-0-0")
    page.type("#option-within-0-0", "3%")
    assert box.get_property("value") == "3%"  # It is the same box, so its slider can be dragged.

    page.find("#setting-0").send_keys("0.1")
    ActionChains(page.browser).click_and_hold(page.find("#tab-data")).pause(0.1).release().perform()
    page.settle()
    assert page.text("#screen h1") == "chart.csv"

    page.find("#cell-1-2").send_keys(Keys.CONTROL, "a", Keys.NULL, "8", Keys.TAB)
    page.until(lambda: page.text("#problem"))
    keys = [
        "9",
        *[Keys.TAB] * 4,
        "2",
        *[Keys.TAB] * 6,
        "1",
        Keys.ENTER,
    ]  # Past each line's buttons.
    ActionChains(page.browser).send_keys(*keys).perform()
    page.click("#to-answer")
    assert standings(page, 0) == {"Ax": "73.3%", "Bow": "43.3%", "Club": "33.3%"}


def test_the_readers_question_is_a_choice(page, folder):
    page.open(folder / "gaps.csv")
    assert "--" not in page.text("#problem")
    assert page.texts("#problem .choice") == ["Gaps: even", "Gaps: estimate", "Gaps: drop"]
    page.click("#problem .choice")
    page.click("#to-answer")
    expected = eh.balance(eh.read_game("gaps.csv", gaps="even"))
    assert standings(page, 0)["A"] == f"{expected.row_before[0]:.1%}"


def test_pasted_cells_whose_roles_are_corrected(page):
    page.browser.execute_script("pasted.value = arguments[0]", FILES["log.csv"].replace(",", "\t"))
    page.click("#read-pasted")
    assert page.text("#headline").startswith("Nerf Ax")
    page.click("#tab-data")
    assert page.texts(".role option:checked") == ["Winner", "Loser"]
    page.choose("#role-0", "loser")
    page.choose("#role-1", "winner")
    page.click("#to-answer")
    assert page.text("#headline").startswith("Nerf Bow")


def test_a_roster_takes_the_place_of_the_formula_and_a_namesake_gets_its_own_name(page, folder):
    (folder / "other").mkdir()
    namesake = (folder / "moves.csv").rename(folder / "other" / "fighters.csv")
    page.open(folder / "fighters.csv")
    page.click("#tab-data")
    page.choose("#kind", "STATS")
    page.click("#job-tune")
    page.find("#option-roster-0-0 + input").send_keys(str(namesake))
    page.find("#headline")
    page.click("#screen-take")
    assert page.text("#command") == "evenhand tune fighters.csv --roster roster-fighters.csv"


def test_a_fight_is_edited_explored_and_played(page, folder):
    page.open(folder / "coin.csv")
    page.type("#option-hp-0-0", "2")
    page.type("#option-hp-0-1", "2")
    page.click("#screen-fight")
    page.find("#hp-0").send_keys(Keys.ARROW_LEFT)
    page.until(lambda: "wins 25.0%" in page.text("#chances"))
    page.type("#cell-1-2", "1", settle=False)
    assert "sum to 1.5" in page.until(lambda: page.text("#problem"))
    page.type("#cell-2-2", "0", settle=False)  # Every jab now lands.
    page.until(lambda: page.text("#problem") == "" and "wins 100.0%" in page.text("#chances"))
    page.click("#move-0")
    page.until(lambda: page.texts(".life .number") == ["2 / 2", "1 / 2"])
    page.click("#move-0")
    page.until(lambda: page.text("#tally") == "Fights: 1 won, 0 drawn, 0 lost.")
    assert page.find("#hp-0").get_property("value") == "1"


def test_scenarios_are_compared_saved_and_opened_again(page, folder):
    page.open(folder / "chart.csv")
    page.click("#keep")
    page.type("#option-within-0-0", "4%")
    page.click("#screen-scenarios")
    compared = page.texts("#screen td")
    assert compared[:4] == ["Ax", "60.0%", "50.0%", "54.0%"]
    saved = page.download("#save").rename(folder / "kept.evenhand")
    page.browser.execute_script("sessionStorage.clear()")
    page.visit(page.browser.current_url)
    page.open(saved)
    page.click("#screen-scenarios")
    assert page.texts("#screen td") == compared


def test_names_stay_text_and_no_other_host_is_asked(page, folder, address):
    page.browser.get_log("performance")
    page.open(folder / "markup.csv")
    assert MARKUP in page.text("#headline")
    narrow = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", narrow)
    for tab in ("#screen-take", "#tab-data", "#job-balance"):
        page.click(tab)
        assert page.texts("main img") == []
        whole = page.find("html")
        assert whole.get_property("scrollWidth") == whole.get_property("clientWidth")
    events = [json.loads(one["message"])["message"] for one in page.browser.get_log("performance")]
    asked = [x["params"]["request"]["url"] for x in events if x["method"].endswith("WillBeSent")]
    assert {url.split("/")[2] for url in asked} == {address.split("/")[2]}


def test_a_late_answer_never_replaces_a_newer_one(page, folder):
    page.open(folder / "chart.csv")
    page.browser.execute_script("""
        const send = fetch, held = new Promise((release) => (window.release = release));
        window.fetch = async (url, init) => {
          const reply = await (await send(url, init)).json();
          if (init.body.includes("4%") && reply.value) await (window.held = held);
          return { json: async () => reply };
        };""")
    page.type("#option-within-0-0", "4%", settle=False)
    page.until(lambda: page.browser.execute_script("return 'held' in window"))
    page.type("#option-within-0-0", "2%")
    page.browser.execute_script("release()")
    page.settle()
    assert standings(page, 1)["Ax"] == "52.0%"


def test_a_long_job_is_found_again_cancelled_and_kept_from_another_tab(browser, folder):
    page, first = Page(browser, browser.downloads), browser.current_window_handle
    with running_app("units.csv", "--simulator", "slow.py:play") as (address, _):
        browser.switch_to.new_window()
        browser.get(address)
        wait_until(lambda: list(folder.glob("pid-*")))
        page.type("#option-games-0-0", "3000", settle=False)  # The page is usable meanwhile.
        wait_until(lambda: len(list(folder.glob("pid-*"))) == 2)
        browser.refresh()
        page.until(lambda: page.text("#status span").startswith(("Games", "Tuning")))
        running = [x.name[4:] for x in folder.glob("pid-*") if not has_ended(x.name[4:])]
        assert len(running) == 1
        assert page.find("#option-games-0-0").get_property("value") == "3000"

        own, others = browser.current_window_handle, set(browser.window_handles)
        browser.execute_script("window.open(location.href)")  # It starts with this tab's storage.
        browser.switch_to.window(*page.until(lambda: set(browser.window_handles) - others))
        page.click("#cancel")
        page.type("#option-games-0-0", "many")
        browser.close()
        browser.switch_to.window(own)
        assert not has_ended(running[0])
        assert page.find("#option-games-0-0").get_property("value") == "3000"

        page.click("#cancel")
        wait_until(lambda: has_ended(running[0]))
        (folder / "go").touch()
        page.click("#again-run")
        assert "power 9 → 4" in page.text(".standings")
        browser.close()
    browser.switch_to.window(first)
