"""Headless Chromium, driven by its DevTools protocol over a pair of pipes."""

import itertools
import json
import os
import signal
import subprocess
from contextlib import suppress

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1200,900"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"),
    "--disable-dev-shm-usage",  # A container's may be too small for it.
)
DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self, program, directory):
        flags = [*FLAGS, f"--user-data-dir={directory}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3 and replies on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._numbers = itertools.count(1)
        self._session = {}
        self._loaded = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process, suppress(ProcessLookupError):
            with suppress(EOFError, OSError, subprocess.TimeoutExpired):
                self._session = {}
                self.send("Browser.close")
                self._process.wait(10)
            os.killpg(self._process.pid, signal.SIGKILL)

    def open(self, path):
        """Nothing is evaluated before it has loaded: a navigation would cut that short."""
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **tab)
        self.send("Page.enable")
        self.send("Page.setLifecycleEventsEnabled", enabled=True)
        navigation = self.send("Page.navigate", url=path.as_uri())
        assert "errorText" not in navigation, navigation
        while navigation["loaderId"] not in self._loaded:
            self._receive()

    def evaluate(self, expression):
        reply = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def click(self, element):
        """With the mouse, so that an element that cannot be seen cannot be clicked."""
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        self.evaluate(DRAWN)  # The mouse meets only what has been drawn.
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        where = {"x": box["x"] + 5, "y": box["y"] + 5, "button": "left", "clickCount": 1}
        for event in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=event, **where)

    def send(self, method, **parameters):
        number = next(self._numbers)
        command = {"id": number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        data = bytearray()
        while (byte := self._process.stdout.read(1)) != b"\0":
            if not byte:
                raise EOFError("Chromium ended")
            data += byte
        message = json.loads(data)
        if message.get("method") == "Page.lifecycleEvent" and message["params"]["name"] == "load":
            self._loaded.add(message["params"]["loaderId"])
        return message
