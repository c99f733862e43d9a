"""The report, opened from its file in a real browser."""

import json

import numpy as np
import pytest
from selenium.webdriver.common.by import By

import evenhand as eh


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report, check what must hold for all, and return its text."""

    def open_report(result, **keywords):
        path = tmp_path / "report.html"
        eh.write_result(result, path, **keywords)
        browser.get_log("browser")  # Other pages' messages.
        browser.get(path.as_uri())
        assert _requests(browser, path.as_uri()) == {path.as_uri()}
        assert browser.get_log("browser") == []
        pictures = browser.find_elements(By.TAG_NAME, "img")
        assert pictures
        assert all(one.get_property("naturalWidth") and one.accessible_name for one in pictures)
        browser.find_element(By.TAG_NAME, "summary").click()
        for width in (390, 1400):
            screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            page = browser.find_element(By.TAG_NAME, "html")
            assert page.get_property("scrollWidth") == page.get_property("clientWidth") <= width
        return browser.execute_script("return document.body.innerText").replace("\n\n", "\n")

    return open_report


def _requests(browser, page):
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    sent = (one["params"] for one in events if one["method"] == "Network.requestWillBeSent")
    addresses = {one["request"]["url"] for one in sent if one["documentURL"] == page}
    return {address for address in addresses if not address.startswith("data:")}


def test_a_balance_begins_with_what_to_change(opened, street_fighter, browser):
    text = opened(street_fighter)
    assert text.startswith("What to change\nFrom the example ssf2t.\nNerf Dhalsim, Boxer, Claw and")
    assert "Dhalsim\t66.9%\t50.0%\tnerf by 53%" in text
    described = [one.accessible_name for one in browser.find_elements(By.TAG_NAME, "img")]
    assert any("After: the highest are Ryu 15%" in one for one in described)


def test_an_equilibrium(opened):
    text = opened(eh.nash(eh.example("ssf2t")))
    assert "Buff what goes unplayed: 13 of the 16 strategies." in text
    assert "Boxer\t50.0%\t50.0%\t50.0%" in text


def test_an_equilibrium_of_sampled_games_advises_no_buff(opened):
    counts = [[(0, 0, 0), (11, 9, 0)], [(9, 11, 0), (0, 0, 0)]]
    text = opened(eh.nash(eh.Game([[0.5, 0.55], [0.45, 0.5]], counts=counts), as_observed=True))
    assert "leaves out 1 of the 2 strategies. That is no verdict." in text


def test_a_duel(opened):
    fair = eh.Duel([("a", "b", 0.5, 0, 1), ("a", "b", 0.5, 1, 0)])
    text = opened(eh.solve_duel(fair, (1, 3)))
    assert "Cut the column fighter's hit points from 3 to 1." in text
    assert "wins 12.5%" in text


def test_a_roster(opened, coin_roster):
    assert "Nerf Big.\nThe nerf: Big (from 5 to 2 hit points)." in opened(coin_roster)


def test_uncertainty(opened, counted):
    game, found = counted
    text = opened(eh.balance(game), uncertainty=found)
    assert "Nerf Ace by" in text
    assert "support a nerf for Ace" in opened(eh.balance(game, as_observed=True), uncertainty=found)
    assert "Ace\t100%\t0%" in text


def test_names_are_text(opened, hostile, browser):
    text = opened(hostile)
    assert all(name.replace("\x1b", "\\x1b") in text for name in hostile.rows)
    assert not browser.find_elements(By.CSS_SELECTOR, "img:not([src^='data:'])")


def test_a_large_chart_with_long_names(opened, tmp_path):
    names = [f"{k}{'W' * 300}" for k in range(300)]
    game = eh.Game(np.random.default_rng(0).normal(size=(300, 300)), names)
    assert "the first and the last 100 of " in opened(eh.balance(game, solver="newton"))
    assert (tmp_path / "report.html").stat().st_size < 4_000_000


def test_a_wide_screen_is_put_to_use(browser, opened):
    opened(eh.balance(eh.example("ssf2t"), limits=eh.Bounds(-0.25, 0.25)))
    for width in (1100, 1300):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        before, after = (one.rect for one in browser.find_elements(By.TAG_NAME, "img")[:2])
        assert before["y"] == after["y"]
        change = browser.find_element(By.XPATH, "//td[.='nerf by 22%']")
        assert change.rect["height"] < 2 * float(change.value_of_css_property("line-height")[:-2])
