"""A local stand-in for a tunnel service, such as Tailscale Funnel.

Like that one, Caddy ends TLS, passes Host on, and replaces X-Forwarded-For, -Host and -Proto.
"""

import os
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

from support.needs import program
from support.servers import free_port, wait_for


@contextmanager
def tunnel(folder, port, *directives):
    """Yields its `url`, its authority's `certificate`, and a context that will `trust` that.

    Each further directive is a line for reverse_proxy, and gets a tunnel of its own in `others`.
    """
    urls = [f"https://localhost:{free_port()}" for _ in range(len(directives) + 1)]
    sites = [
        f"{url} {{\nreverse_proxy 127.0.0.1:{port} {{\n{directive}\n}}\n}}"
        for url, directive in zip(urls, ["", *directives], strict=True)
    ]
    options = "admin off\nskip_install_trust\nlocal_certs\ndefault_bind 127.0.0.1"
    folder.mkdir(parents=True, exist_ok=True)
    text = "\n".join([f"{{\n{options}\nhttp_port {free_port()}\n}}", *sites])
    (folder / "Caddyfile").write_text(text)
    places = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(folder))
    command = [program("caddy"), "run"]
    environment = places | {"PATH": os.defpath}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as caddy:
        try:
            root = folder / "caddy/pki/authorities/local/root.crt"
            trust = wait_for(lambda: ssl.create_default_context(cafile=root), ignoring=[OSError])
            wait_for(lambda: httpx.get(urls[0], verify=trust), ignoring=[httpx.HTTPError])
            yield SimpleNamespace(url=urls[0], others=urls[1:], certificate=root, trust=trust)
        finally:
            caddy.kill()
