"""Debian's own Firefox and WebKit, which Playwright cannot drive, by the WebDriver commands.

Each engine has `open`, `run`, `click` and `type`. Clicks and keys are real ones to the browser,
so its rules on autoplay hold.
"""

import json
import os
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
from playwright.sync_api import Error as PlaywrightError

from support.needs import program
from support.servers import free_port, wait_for

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for a reference to one
PATIENCE_S = 120


class EngineError(Exception):
    pass


class Engine:
    def open(self, url):
        self.command("Navigate", url=url)

    def run(self, expression):
        return self.command("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        self.command("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.command("ElementSendKeys", id=self._find(selector), text=text)

    def _find(self, selector):
        return self.command("FindElement", using="css selector", value=selector)[ELEMENT]


class Chromium:
    """The same, for a page of Playwright's."""

    def __init__(self, page):
        self.open, self.click = page.goto, page.click
        self.page = page

    def run(self, expression):
        try:
            return self.page.evaluate(expression)
        except PlaywrightError as error:
            raise EngineError(error.message) from error

    def type(self, selector, text):
        self.page.locator(selector).first.press_sequentially(text)


class Firefox(Engine):
    """Marionette is built into Firefox: a message is its length, a colon and some JSON."""

    def __init__(self, port):
        self.socket = _connect(port)
        self.replies = self.socket.makefile("rb")
        self._read()
        self.command("NewSession", acceptInsecureCerts=True)

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._read()
        if error:
            raise EngineError(error["message"])
        return result.get("value")

    def _read(self):
        length = b""
        while (byte := self.replies.read(1)).isdigit():
            length += byte
        return json.loads(self.replies.read(int(length)))

    def close(self):
        self.replies.close()
        self.socket.close()


class WebKit(Engine):
    PATHS = {
        "Navigate": "url",
        "ExecuteScript": "execute/sync",
        "FindElement": "element",
        "ElementClick": "element/{id}/click",
        "ElementSendKeys": "element/{id}/value",
    }

    def __init__(self, port, arguments):
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_S)
        _connect(port).close()
        browser = program("MiniBrowser", *map(str, Path("/usr/lib").glob("*/webkit2*/MiniBrowser")))
        options = {"binary": browser, "args": ["--automation", *arguments]}
        wanted = {"acceptInsecureCerts": True, "webkitgtk:browserOptions": options}
        self.session = self._post("session", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def command(self, name, **parameters):
        path = self.PATHS[name].format(**parameters)
        return self._post(f"session/{self.session}/{path}", parameters)

    def _post(self, path, body):
        reply = self.client.post(path, json=body)
        if reply.is_error:
            raise EngineError(reply.text)
        return reply.json()["value"]

    def close(self):
        self.client.close()


def _connect(port):
    connect = partial(socket.create_connection, ("127.0.0.1", port), PATIENCE_S)
    return wait_for(connect, PATIENCE_S, ignoring=[ConnectionError])


@contextmanager
def _running(command, folder, **environment):
    """A program and all that it starts, with the folder for a home."""
    process = subprocess.Popen(
        command,
        env=os.environ | {"HOME": str(folder)} | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def _silent_sound_card(folder):
    """A PulseAudio server's address. With nowhere to play, Firefox calls every sound faulty."""
    port = free_port()
    modules = [
        "module-null-sink norewinds=1",
        f"module-native-protocol-tcp listen=127.0.0.1 port={port} auth-anonymous=1",
    ]
    command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    with _running(command + [f"--load={module}" for module in modules], folder):
        _connect(port).close()
        yield f"tcp:127.0.0.1:{port}"


@contextmanager
def firefox(folder):
    """With cookies and storage blocked, and no sound until the page has been pressed."""
    port = free_port()
    command = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--profile", folder]
    with _silent_sound_card(folder) as speakers, socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        preferences = {
            "marionette.port": port,
            "network.cookie.cookieBehavior": 2,
            "media.autoplay.default": 1,
            # Firefox's own requests, for updates and the like, go to a port that never answers.
            "network.proxy.type": 1,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
            **{f"network.proxy.{way}": "127.0.0.1" for way in ("http", "ssl")},
            **{f"network.proxy.{way}_port": nowhere.getsockname()[1] for way in ("http", "ssl")},
            # Fewer processes start sooner.
            "fission.autostart": False,
            "dom.ipc.processPrelaunch.enabled": False,
        }
        lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items()]
        (folder / "user.js").write_text("\n".join(lines))
        with _running(command, folder, PULSE_SERVER=speakers), closing(Firefox(port)) as engine:
            yield engine


@contextmanager
def webkit(folder):
    """With Safari's rule on autoplay: each audio element needs a press of its own."""
    port = free_port()
    command = [program("xvfb-run"), "-a", program("WebKitWebDriver"), f"--port={port}"]
    plain = {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}
    arguments = ["--autoplay-policy=allow-without-sound"]
    with _running(command, folder, **plain), closing(WebKit(port, arguments)) as engine:
        yield engine
