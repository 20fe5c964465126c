"""docker-compose.yml without Docker: the same commands and environment, as local processes.

Each process gets a home of its own, as it would on a machine of its own.
"""

import os
import re
import shlex
import signal
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from annotation_site.celery import SCHEDULE
from support import servers
from support.needs import ROOT, program

PASSWORD = "DatabasePassword1"


def services(**variables):
    """The file's services, with its variables filled in as Compose would."""

    def fill(match):
        name, kind, text = match.groups()
        assert name in variables or kind == ":-", f"{name} is not set"
        return variables.get(name, text)

    text = re.sub(
        r"(?<!\$)\$\{(\w+)(:[-?])?([^}]*)}", fill, (ROOT / "docker-compose.yml").read_text()
    )
    return yaml.safe_load(text.replace("$$", "$"))["services"]


class Container:
    def __init__(self, service, home, environment, log):
        self.service, self.log = service, log
        self.site = servers.Site(home, **environment, ACTIONVEC_PULSE=str(home / "pulse"))

    def start(self):
        self.wanted = True
        self.keeper = threading.Thread(target=self._keep_running)
        self._spawn()
        self.keeper.start()

    def crash(self):
        """kill -9, after which the restart policy applies."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def stop(self):
        self.wanted = False
        while self.keeper.is_alive():
            self.crash()
            self.keeper.join(0.1)

    def is_healthy(self):
        check = self._here(self.service["healthcheck"]["test"])
        done = subprocess.run(check, shell=True, env=self.site.environment, capture_output=True)
        return done.returncode == 0

    def _spawn(self):
        command = self._here(self.service["command"]).replace("0.0.0.0", "127.0.0.1")
        (self.site.home / "pulse").unlink(missing_ok=True)
        self.process = self.site.start(
            *shlex.split(command), stdout=self.log, stderr=self.log, process_group=0
        )

    def _keep_running(self):
        while self.process.wait() is not None and self.wanted:
            self._spawn()

    def _here(self, text):
        return text.replace("8000", str(self.site.port))


class Deployment(ExitStack):
    """`twice` names the services that get a second container."""

    def __init__(self, folder, twice=(), **dot_env):
        super().__init__()
        self.folder, self.twice, self.dot_env = folder, twice, dot_env
        self.caddy = program("caddy")
        self.url = f"https://localhost:{servers.free_port()}"
        # People often paste an address with its trailing slash.
        self.services = services(
            ACTIONVEC_URL=f"{self.url}/", POSTGRES_PASSWORD=PASSWORD, WEB_WORKERS="1"
        )
        self.containers = {}

    def start(self):
        options = self.services["postgres"]["command"].removeprefix("postgres")
        self.postgres = self.enter_context(servers.Postgres(options))
        self.redis = self.enter_context(servers.Redis())
        self.log = self.enter_context((self.folder / "log").open("a"))
        self.postgres.sql("CREATE ROLE actionvec LOGIN")
        self.postgres.sql("CREATE DATABASE actionvec OWNER actionvec")

        environment = self.dot_env | self.enter_context(servers.s3_bucket())
        for name, value in self.services["web"]["environment"].items():
            value = value.replace("postgres:5432", f"127.0.0.1:{self.postgres.port}")
            environment[name] = value.replace("redis:6379", f"127.0.0.1:{self.redis.port}")
        del environment["ACTIONVEC_PULSE"]
        self.site = servers.Site(self.folder / "operator", **environment)

        apps = [name for name, service in self.services.items() if "env_file" in service]
        for name in [*apps, *(f"{name} 2" for name in self.twice)]:
            service = self.services[name.removesuffix(" 2")]
            container = Container(service, self.folder / name, environment, self.log)
            container.start()
            self.callback(container.stop)
            self.containers[name] = container
        self._start_proxy()

    def wait_until_healthy(self):
        for container in self.containers.values():
            servers.wait_for(container.is_healthy, 120)

    def hurry(self, queue):
        """Send a queue's tasks twice over, several times a second, besides what beat sends."""
        sender, over = Celery(broker=self.redis.url, set_as_current=False), threading.Event()

        def send():
            while not over.wait(0.4):
                with suppress(OperationalError, RedisError):
                    for task in [] if self.redis.client.llen(queue) else [*SCHEDULE[queue]] * 2:
                        sender.send_task(task, queue=queue, retry=False)

        thread = threading.Thread(target=send)
        thread.start()
        self.callback(thread.join)
        self.callback(over.set)

    def logs(self):
        return (self.folder / "log").read_text() + self.postgres.log.read_text()

    def _start_proxy(self):
        """Caddy on this machine only, with certificates from its own authority."""
        local = f"local_certs\nhttp_port {servers.free_port()}\ndefault_bind 127.0.0.1\n"
        webs = [c.site.port for name, c in self.containers.items() if name.startswith("web")]
        text = (ROOT / "Caddyfile").read_text().replace("{\n", "{\n" + local, 1)
        assert "skip_install_trust" in text
        text = text.replace("web:8000", " ".join(f"127.0.0.1:{port}" for port in webs))
        (self.folder / "Caddyfile").write_text(text)
        places = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(self.folder))
        places["PATH"] = f"{Path(self.caddy).parent}:{os.defpath}"
        proxy = subprocess.Popen(
            self.services["proxy"]["command"],
            cwd=self.folder,
            env=places | self.services["proxy"]["environment"],
            stderr=self.log,
        )
        self.callback(proxy.wait)
        self.callback(proxy.kill)
        root = self.folder / "caddy/pki/authorities/local/root.crt"
        self.trust = servers.wait_for(
            lambda: ssl.create_default_context(cafile=root), ignoring=[OSError]
        )
        servers.wait_for(
            lambda: httpx.get(f"{self.url}/healthz", verify=self.trust, timeout=10).is_success,
            seconds=120,
            ignoring=[httpx.HTTPError],
        )
