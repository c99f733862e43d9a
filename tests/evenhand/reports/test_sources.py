"""A report says what it was made from."""

from pathlib import Path

import pytest

import evenhand as eh

COUNTS = ",Ax,Bow\nAx,-,7-2\nBow,2-7,-\n"
ROUNDED = ",Ax,Bow\nAx,0.5,0.6666667\nBow,0.3333334,0.5\n"


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr("evenhand.reports.view.View.drawings", lambda _: [])


@pytest.mark.parametrize("job", ["balance", "nash", "read"])
@pytest.mark.parametrize("text", [COUNTS, ROUNDED], ids=["counts", "rounded"])
def test_file_is_named_as_text_and_without_its_folder(command, tmp_path, job, text):
    (tmp_path / "a&b.csv").write_text(text)
    quick = {"balance": ["--solver", "newton"], "nash": ["--solver", "simplex"]}.get(job, [])
    quick += ["--samples", "2"] * (job != "read")
    assert command(job, tmp_path / "a&b.csv", *quick, "--out", "report.html").returncode == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert "From a&amp;b.csv." in page
    assert str(tmp_path) not in page


def test_example_is_named(tmp_path):
    fight = eh.solve_duel(eh.example("street-fight"), (1, 1), solver="simplex")
    eh.write_result(fight, tmp_path / "report.html")
    assert "From the example street-fight." in (tmp_path / "report.html").read_text("utf-8")
