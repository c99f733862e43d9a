"""Driving the page in a real browser, for the tests and for benchmarks/app.py."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
]
PATIENCE = 180  # Seconds, after which a test fails instead of hanging.


def chromium(folder):
    """Start a browser that keeps its profile and its downloads in this folder."""
    names = [os.environ.get(name.upper(), name) for name in ("chromium", "chromedriver")]
    program, driver = map(shutil.which, names)
    if not program or not driver:
        raise RuntimeError(
            "No browser. Run scripts/get-chromium, or set CHROMIUM and CHROMEDRIVER."
        )
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    options.add_experimental_option(
        "prefs",
        {
            "download.default_directory": str(folder / "downloads"),
            "profile.default_content_setting_values.automatic_downloads": 1,
        },
    )
    for flag in [*FLAGS, "--window-size=1400,1000", f"--user-data-dir={folder / 'profile'}"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


@contextmanager
def running_app(*arguments, **popen):
    """Run the command, and yield its address and its process."""
    command = [sys.executable, "-P", "-m", "evenhand", "app", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.terminate()


class Page:
    """The page as a user meets it. Each action waits for the answer that it asks for."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, Path(downloads)

    def until(self, condition):
        wait = WebDriverWait(self.browser, PATIENCE, 0.02, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.browser.find_element(By.CSS_SELECTOR, selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((x) => x.textContent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return self.until(lambda: self.texts(selector))[0]

    def settle(self):
        # The pause lets a box send its text first.
        script = "setTimeout(() => arguments[0](document.body.ariaBusy === 'false'), 10)"
        self.until(lambda: self.browser.execute_async_script(script))

    def visit(self, address):
        self.browser.get(address)
        self.settle()

    def click(self, selector, settle=True):
        def clicked():
            element = self.find(selector)
            self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
            element.click()
            return True

        self.until(clicked)
        if settle:
            self.settle()

    def type(self, selector, text, settle=True):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text or Keys.DELETE, Keys.ENTER)
        if settle:
            self.settle()

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)
        self.settle()

    def open(self, *paths, settle=True):
        if self.texts("#open"):
            self.click("#open")
        self.find("#choose + input").send_keys("\n".join(map(str, paths)))
        if settle:
            self.settle()

    def download(self, selector):
        shutil.rmtree(self.downloads, ignore_errors=True)
        self.downloads.mkdir()
        self.click(selector)

        def finished():
            files = list(self.downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix != ".crdownload"
            return (
                is_whole
                and not files[0].name.startswith(".")
                and files[0].stat().st_size
                and files[0]
            )

        return self.until(finished)
