"""Debian's Chromium, without a window, and with nothing to download or report."""

import json
import os
import shutil
import signal
import tempfile

from selenium import webdriver
from selenium.webdriver.common.by import By


class Browser:
    def __init__(self, width=1280, height=1000):
        os.environ |= {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}
        driver = shutil.which("chromedriver")
        shell = shutil.which("chromium-headless-shell")
        assert driver and shell, "install chromium-headless-shell and chromium-driver"
        options = webdriver.ChromeOptions()
        options.binary_location = shell
        # Its sandbox needs privileges that containers lack, and it opens only the tests' own files.
        for flag in (
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--hide-scrollbars",
        ):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        service = webdriver.ChromeService(
            driver,
            env=os.environ | {"TMPDIR": self.scratch.name},
            popen_kw={"start_new_session": True},
        )
        self.driver = webdriver.Chrome(options, service)
        self.driver.set_script_timeout(120)
        self.resize(width, height)

    def close(self):
        """Selenium's quit() would wait for minutes on a browser that does not answer."""
        process = self.driver.service.process
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.driver.command_executor.close()
        self.scratch.cleanup()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def open(self, path):
        self.requests()
        self.driver.get(path.as_uri())
        self.settle()

    def settle(self):
        """The page draws in the frame after a change."""
        script = "const wait = requestAnimationFrame; wait(() => wait(() => wait(arguments[0])))"
        self.driver.execute_async_script(script)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def button(self, name, within="body"):
        named = f'.//button[@aria-label="{name}" or starts-with(., "{name}")]'
        return self.one(within).find_element(By.XPATH, named)

    def press(self, name, within="body"):
        self.button(name, within).click()
        self.settle()

    def console(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses that were asked for since the last call."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
        return [event["params"]["request"]["url"] for event in sent]
