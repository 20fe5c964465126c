"""From a laptop to a public address, through a stand-in for the tunnel."""

import json

import httpx

from support.factories import write_clips
from support.servers import Site, wait_for
from support.tunnel import tunnel

BROKEN = {
    "header_up -X-Forwarded-Proto": "send X-Forwarded-Proto",
    "header_up X-Forwarded-For {header.X-Forwarded-For}": "last in X-Forwarded-For",
    "header_up Host 127.0.0.1": "pass Host on",
    "header_up -Range": "pass Range headers",
}


def doctor(site):
    done = site.attempt("doctor", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode == 0) == found["ready"]
    return " ".join(each["text"] for each in found["checks"] if each["level"] == "failed")


def test_an_address_that_is_set_while_serving_works_and_each_fault_is_named(site, tmp_path):
    site.run("create_study", "s")
    site.run("import_clips", "s", write_clips(tmp_path / "clips", 2))
    with site.serving("--workers", 1), tunnel(tmp_path / "tunnel", site.port, *BROKEN) as public:
        site.environment["SSL_CERT_FILE"] = str(public.certificate)
        site.run("set_address", public.url + "/")
        wait_for(lambda: site.sql("SELECT 1 FROM hits_heartbeat WHERE task LIKE '%assignments'"))
        assert doctor(site) == ""

        login = httpx.get(f"{public.url}/login/", verify=public.trust)
        assert "Secure" in login.headers["Set-Cookie"]
        assert "Secure" not in httpx.get(f"{site.url}/login/").headers["Set-Cookie"]

        for url, advice in zip(public.others, BROKEN.values(), strict=True):
            (site.home / "public-url").write_text(url)
            assert advice in doctor(site)

        # The name leads to a site that has the same secret key, but is another installation.
        (site.home / "public-url").write_text(public.url)
        key = (site.home / "secret_key").read_text()
        trust = {"SSL_CERT_FILE": str(public.certificate)}
        other = Site(
            tmp_path / "other", ACTIONVEC_URL=public.url, ACTIONVEC_SECRET_KEY=key, **trust
        )
        assert "not as this installation" in doctor(other)
