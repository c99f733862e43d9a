"""Time the page in a real browser, beside the bare solve and beside the command.

Run: pip install ".[test]" && python benchmarks/app.py
It needs Chromium, as the tests do. Times are on the clock, since several processes take part.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from logs import GAME, million_games
from scipy.special import expit

import evenhand as eh

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from browser import Page, chromium, running_app

STRATEGIES = 30
BOUNDS = np.linspace(0.2, 0.4, 21).round(3)

# From the change of a bound to the first frame after its answer is on the page.
TIME_A_CHANGE = """
const [bound, done] = arguments, box = document.getElementById("option-bounds-0-1");
const start = performance.now();
new MutationObserver((_, observer) => {
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}).observe(document.getElementById("screen"), { childList: true });
box.value = bound;
box.dispatchEvent(new Event("change"));
"""


def changed_limit(page: Page, folder: Path) -> str:
    rng, path = np.random.default_rng(0), folder / "chart.csv"
    strengths, counters = rng.normal(0, 0.4, STRATEGIES), rng.normal(0, 0.3, (STRATEGIES,) * 2)
    chart = expit(strengths[:, None] - strengths + counters - counters.T)
    eh.write_game(eh.Game(chart, [f"Fighter {k}" for k in range(STRATEGIES)]), path)
    game, bare, shown = eh.read_game(path), [], []
    with running_app(path) as (address, _):
        page.visit(address)
        page.find("#headline")
        page.type("#option-bounds-0-0", "-0.3")
        page.type("#option-bounds-0-1", "0.1")
        for bound in BOUNDS.tolist():
            shown.append(page.browser.execute_async_script(TIME_A_CHANGE, str(bound)))
            assert f"at most {bound:g}" in page.text("#option-bounds-0 .mark")
            start = time.perf_counter()
            eh.balance(game, limits=eh.Bounds(-0.3, bound))
            bare.append(1000 * (time.perf_counter() - start))
    page_ms, bare_ms = statistics.median(shown), statistics.median(bare)
    return (
        f"| A changed bound on {STRATEGIES} strategies | {page_ms:.0f} ms, and at most "
        f"{max(shown):.0f} | `eh.balance`, {bare_ms:.0f} ms | {page_ms / bare_ms:.1f} |"
    )


def opened_log(page: Page, folder: Path, name: str, columns: list[str] | None) -> str:
    path = folder / "log.csv"
    million_games(0).to_csv(path, columns=columns, index=False)
    start = time.perf_counter()  # The page starts without samples too.
    subprocess.run(
        [sys.executable, "-m", "evenhand", "balance", path, "--samples", "0"],
        check=True,
        capture_output=True,
    )
    command = time.perf_counter() - start
    start = time.perf_counter()
    with running_app() as (address, _):  # The start of the server and its worker counts too.
        page.visit(address)
        page.open(path)
        assert page.text("#headline").startswith("Nerf")
        shown = time.perf_counter() - start
    return (
        f"| {name} | {shown:.1f} s | `evenhand balance`, {command:.1f} s | {shown / command:.1f} |"
    )


def main() -> None:
    print("| Work | The page | Beside | Times as long |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, chromium(Path(name)) as browser:
        page, folder = Page(browser, name), Path(name)
        print(changed_limit(page, folder))
        print(opened_log(page, folder, "A million games, from the start to the answer", GAME))
        print(opened_log(page, folder, "The same with players, ratings and patches", None))


if __name__ == "__main__":
    main()
