# SPDX-License-Identifier: MIT
"""Headless Chromium, for the tests and the benchmark of `agxkit view`."""
import os
import shutil

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

# Chromium without its own windows and menus. The one in Debian's PATH is a script, and the browser
# would outlive it.
DEBIAN_SHELL = "/usr/lib/chromium/chromium-headless-shell"
FEDORA_SHELL = "/usr/lib64/chromium-browser/headless_shell"

PATIENCE_S = 600
SWITCHES = [
    # It reaches nothing but the tests' own servers.
    "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "no-proxy-server", "disable-quic",
    "disable-background-networking", "disable-component-update", "disable-sync", "no-first-run",
    # It starts few processes.
    "headless", "disable-gpu", "disable-software-rasterizer", "in-process-gpu",
    "disable-site-isolation-trials", "disable-dev-shm-usage",
    "disable-features=SpareRendererForSitePerProcess,BackForwardCache"]

# Ends once there is an answer, and nothing has been asked or redrawn for two frames.
SETTLE = """
const [work, done] = arguments;
let calm = 0;
(function look() {
    const isBusy = document.querySelector(work);
    calm = !isBusy && document.querySelector(".panel, [role=alert]") ? calm + 1 : 0;
    if (calm > 2) done();
    else if (calm) requestAnimationFrame(look);
    else setTimeout(look, 10);
})();
"""
WORK = "[aria-busy=true], .stale, .waiting, .searching"


def start_browser() -> Chrome:
    options = ChromeOptions()
    options.binary_location = DEBIAN_SHELL if os.path.exists(DEBIAN_SHELL) else FEDORA_SHELL
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for switch in SWITCHES + ["no-sandbox"] * (os.geteuid() == 0):
        options.arguments.append(f"--{switch}")
    options.ignore_local_proxy_environment_variables()
    browser = Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"),
                     options=options)
    browser.set_script_timeout(PATIENCE_S)
    return browser


def resize(browser: Chrome, width: int, height: int) -> None:
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})


def settle(browser: Chrome, estimates: bool = False) -> None:
    """The page fills in estimated times when it has nothing else to do."""
    browser.execute_async_script(SETTLE, WORK + ", .estimating" * estimates)
