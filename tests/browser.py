"""Drives headless Chromium over its debugging pipe, for the tests of pages."""

import base64
import json
import os
import re
import select
import shutil
import subprocess

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--no-sandbox",  # Containers give it no namespaces. It opens only our own files.
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]


class Browser:
    def __init__(self, profile):
        # Chromium reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *FLAGS]
            + [f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._unread, self._session, self._number, self.events = b"", {}, 0, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.stdin.close()
        try:
            self._process.wait(20)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _receive(self):
        while b"\0" not in self._unread:
            ready = select.select([self._process.stdout], [], [], 90)[0]
            chunk = os.read(self._process.stdout.fileno(), 1 << 20) if ready else b""
            assert chunk, "Chromium hung or died"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        self._number += 1
        request = {"id": self._number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._number:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def _seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def resize(self, width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path, scheme="light"):
        """Loads a page, which must ask for nothing but itself and raise no error."""
        wish = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[wish])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()
        assert len(self._seen("Network.requestWillBeSent")) == 1
        self.evaluate("0")

    def evaluate(self, code):
        answer = self.call("Runtime.evaluate", expression=code, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        assert not self._seen("Runtime.exceptionThrown")
        assert not [
            each for each in self._seen("Log.entryAdded") if each["entry"]["level"] == "error"
        ]
        return answer["result"].get("value")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(node => node.textContent)")

    def _with(self, selector, code):
        return self.evaluate(
            f"(node => {{{code}}})(document.querySelector({json.dumps(selector)}))"
        )

    def point(self, selector, x=3, y=3):
        """Moves the mouse that far into an element."""
        left, top = self._with(
            selector,
            "node.scrollIntoView({block: 'center'}); const box = node.getBoundingClientRect();"
            "return [box.left, box.top]",
        )
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=left + x, y=top + y)
        return {"x": left + x, "y": top + y}

    def click(self, selector):
        at = self.point(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def type(self, selector, text):
        self._with(selector, "node.focus(); node.select()")
        self.call("Input.insertText", text=text)

    def press(self, *keys, control=False):
        for key in keys:
            for kind in ("rawKeyDown", "keyUp"):
                code = {"windowsVirtualKeyCode": 9} if key == "Tab" else {}
                self.call(
                    "Input.dispatchKeyEvent", type=kind, key=key, modifiers=2 * control, **code
                )

    def tab_to(self, selector):
        """Presses Tab from the start of the element's section until it has the focus."""
        self._with(selector, "const top = node.closest('section'); top.tabIndex = -1; top.focus()")
        for _ in range(30):
            self.press("Tab")
            if self._with(selector, "return node === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def box(self, selector):
        return self._with(selector, "return node.getBoundingClientRect().toJSON()")

    def is_uncovered(self, selector):
        """Whether a reader sees its top left and bottom right corners."""
        return self._with(
            selector,
            "const {left, top, right, bottom} = node.getBoundingClientRect();"
            "return [[left + 4, top + 4], [right - 4, bottom - 4]]"
            ".every(corner => node.contains(document.elementFromPoint(...corner)))",
        )

    def colours(self, selector, property):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        styles = self.evaluate(f"{found}.map(node => getComputedStyle(node).{property})")
        return ["#" + bytes(map(int, re.findall(r"\d+", each))).hex() for each in styles]

    def pixel(self, selector, x, y):
        data = f"node.getContext('2d').getImageData({x}, {y}, 1, 1).data"
        return "#" + bytes(self._with(selector, f"return [...{data}].slice(0, 3)")).hex()

    def screenshot(self, path):
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self.call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        path.write_bytes(base64.b64decode(shot["data"]))
