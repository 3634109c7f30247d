"""Drives the report in Chromium with real key presses and mouse actions."""

import os
import zipfile

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

from helpers import find_program

BROWSER_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--mute-audio"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--window-size=1024,1200",
]
TIMEOUT_SECONDS = 60
READ_TABLE = """
const table = document.querySelector(`#${arguments[0]} table`);
const [names, ...rows] = [...table.rows].map((row) => [...row.cells].map((c) => c.textContent));
return rows.map((cells) => Object.fromEntries(cells.map((text, index) => [names[index], text])));
"""


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium")
    for flag in BROWSER_FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(find_program("chromedriver")))


class ReportPage:
    def __init__(self, browser, download_directory):
        self.browser = browser
        self.download_directory = download_directory
        behavior = {"behavior": "allow", "downloadPath": str(download_directory)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", behavior)

    def open(self, path):
        self.browser.get(path.as_uri())
        self.wait_until("!editor.isDecoding")

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def wait_until(self, expression):
        wait = WebDriverWait(self.browser, TIMEOUT_SECONDS, poll_frequency=0.05)
        wait.until(lambda _: self.evaluate(expression), expression)

    def find_element(self, selector):
        return self.browser.find_element("css selector", selector)

    def get_text(self, selector):
        return self.find_element(selector).text

    def get_nuclei(self):
        return self.evaluate("editor.track.marks.nuclei.map(({ time }) => time)")

    def read_table(self, table_id="row-table"):
        return self.browser.execute_script(READ_TABLE, table_id)

    def click_row(self, index, table_id="row-table"):
        self.find_element(f"#{table_id} tbody tr:nth-child({index + 1})").click()
        self.wait_until("!editor.isDecoding")

    def press_keys(self, keys, modifier=None):
        actions = ActionChains(self.browser)
        if modifier:
            actions.key_down(modifier).send_keys(keys).key_up(modifier).perform()
        else:
            actions.send_keys(keys).perform()

    def point_at(self, time, actions=None, y=100):
        """Actions that move the pointer to `time` seconds, `y` pixels below the viewer's top."""
        canvas = self.find_element("#overlay")
        x = self.evaluate("editor.overlay.getX(arguments[0])", time)
        offsets = (round(x - canvas.size["width"] / 2), round(y - canvas.size["height"] / 2))
        actions = actions or ActionChains(self.browser, duration=0)
        return actions.move_to_element_with_offset(canvas, *offsets)

    def drag_pointer(self, start_time, end_time):
        self.point_at(end_time, self.point_at(start_time).click_and_hold()).release().perform()

    def has_unload_warning(self):
        """ChromeDriver accepts the browser's own prompt unseen, so the event is dispatched."""
        return not self.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    def save_textgrids(self, name):
        """Press Ctrl+S, and return the download `name`, unpacked if it is an archive."""
        path = self.download_directory / name
        path.unlink(missing_ok=True)
        self.press_keys("s", Keys.CONTROL)
        WebDriverWait(self.browser, TIMEOUT_SECONDS, 0.05).until(lambda _: path.exists(), name)
        if path.suffix != ".zip":
            return path
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path.with_suffix(""))
        return path.with_suffix("")
