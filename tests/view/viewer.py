"""Runs `agxkit view`, and uses its page in Chromium as a person would."""
import http.client
import os
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from browser import PATIENCE_S, resize, settle
from harness import AGXKIT

TEXTS = """
return [...document.querySelectorAll(arguments[0])].map((element) =>
    (arguments[1] ? [...element.children] : [element]).map((part) =>
        part.textContent.replace(/\\s+/g, " ").trim()));
"""
# Where a pixel of the first viewport is in the window.
ON_SCREEN = """
const point = new DOMPoint(arguments[0], arguments[1]).matrixTransform(
    document.querySelector(".viewport g").getScreenCTM());
return [point.x, point.y];
"""
DISPLAYED = """
const [x, y, index, done] = arguments;
const image = new Image();
image.src = document.querySelectorAll(".viewport image")[index].getAttribute("href");
image.decode().then(() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(image, -x, -y);
    done([...canvas.getImageData(0, 0, 1, 1).data]);
});
"""


class Server:
    def __init__(self, *arguments, program=AGXKIT, env=None):
        self.process = subprocess.Popen([program, "view", *map(str, arguments)], text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.port, self.root = urlsplit(self.url).port, urlsplit(self.url).path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.errors = self.process.communicate()[1]
            assert self.process.returncode == 0, self.errors

    def send(self, path, method="GET", **headers):
        """A path that does not start with a slash is below the secret."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(method, path if path.startswith("/") else self.root + path,
                           headers={name.replace("_", "-"): text for name, text in headers.items()})
        return connection

    def get(self, *arguments, **headers):
        connection = self.send(*arguments, **headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response


class Page:
    def __init__(self, browser, server):
        self.browser, self.server = browser, server

    def resize(self, width, height):
        resize(self.browser, width, height)

    def settle(self, estimates=False):
        settle(self.browser, estimates)
        return self

    def wait_for(self, selector):
        """For what shows only while the page is busy."""
        WebDriverWait(self.browser, PATIENCE_S, 0.1).until(lambda _: self.texts(selector))
        return self

    def visit(self, **place):
        self.browser.get(f"{self.server.url}#{urlencode(place)}")
        return self.settle()

    def place(self):
        """What the URL says, once the page has written it."""
        self.browser.execute_async_script("setTimeout(arguments[0], 150)")
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def rows(self, selector):
        """The texts of the children of each match."""
        return self.browser.execute_script(TEXTS, selector, True)

    def texts(self, selector):
        return [text for [text] in self.browser.execute_script(TEXTS, selector, False)]

    def text(self, selector):
        texts = self.texts(selector)
        assert texts, f"no {selector} in: {self.texts('body')}"
        return texts[0]

    def facts(self, selector):
        return dict(self.rows(f"{selector} > div"))

    def find(self, selector, text=""):
        """The first match that holds the text."""
        texts = self.texts(selector)
        index = next((index for index, each in enumerate(texts) if text in each), None)
        assert index is not None, f"no {selector} has '{text}' in: {texts or self.texts('body')}"
        return self.browser.execute_script(
            "return document.querySelectorAll(arguments[0])[arguments[1]]", selector, index)

    def click(self, selector, text=""):
        self.find(selector, text).click()
        return self.settle()

    def tab(self, name):
        return self.click(".tabs a", name)

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        return self.settle()

    def fill(self, name, text):
        field = self.browser.find_element(By.NAME, name)
        if field.tag_name == "select":
            return self.click(f"[name={name}] option", str(text))
        self.browser.execute_script("arguments[0].focus(); arguments[0].select()", field)
        return self.press(str(text), "\n")

    def value(self, name):
        return self.browser.find_element(By.NAME, name).get_property("value")

    def point_at(self, x, y, click=False):
        actions = ActionChains(self.browser, duration=0)
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(*self.browser.execute_script(ON_SCREEN, x + 0.5, y + 0.5))
        if click:
            pointer.click()
        actions.perform()
        return self.settle()

    def pick(self, x, y):
        return self.point_at(x, y, click=True)

    def displayed(self, x, y, index=0):
        """A pixel of the picture that a viewport shows."""
        return tuple(self.browser.execute_async_script(DISPLAYED, x, y, index))

    def find_event(self, text, index=0):
        """Searches, and chooses one of the matches."""
        self.fill("search", text)
        self.browser.find_elements(By.CSS_SELECTOR, ".tree .row")[index].click()
        return self.settle().press(webdriver.Keys.ESCAPE)

    def set_breakpoint(self, instruction):
        self.find(".code .row", instruction).find_element(By.TAG_NAME, "button").click()
        return self.settle()

    def snapshot(self, name):
        """Saves the screen, light and dark, if AGXKIT_SCREENSHOTS names a folder."""
        if folder := os.environ.get("AGXKIT_SCREENSHOTS"):
            if not self.texts("[aria-busy=true]"):
                self.settle(estimates=True)
            for scheme in "dark", "light":
                self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
                    "features": [{"name": "prefers-color-scheme", "value": scheme}]})
                self.browser.save_screenshot(str(Path(folder, f"{name}-{scheme}.png")))
        return self
