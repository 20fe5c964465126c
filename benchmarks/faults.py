"""Soak a study in faults, chosen at random, while simulated raters work. Then audit it.

python -m benchmarks.faults serve       the default set-up: SQLite and no broker
python -m benchmarks.faults compose     docker-compose.yml's commands, run natively

Leases run out in real time here, so nothing helps the study to finish. If TMPDIR is a file
system of 256 MB or less, `serve` has it filled for real.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import numpy as np

from analysis.audio.wav import wav_bytes
from support import compose, faults
from support.crowd import RATERS_PER_CLIP, Crowd
from support.servers import Site, wait_for

RATERS = 16
SMALL_DISK = 2**28
Fault = Callable[[], AbstractContextManager[object]]


def launch(site: Site, folder: Path, rounds: int) -> str:
    """A link to a study that outlasts the rounds."""
    folder.mkdir()
    for number in range((rounds + 1) * RATERS * 10 // RATERS_PER_CLIP):
        tone = 0.2 * np.sin(np.arange(1600) * (0.1 + number / 10_000))
        (folder / f"{number}.wav").write_bytes(wav_bytes(tone, 8000))
    cap = "--unfinished-per-address", 10_000
    site.run("create_study", "s", "--no-extra-checks", "--lease-minutes", 1, *cap)
    site.run("import_clips", "s", folder)
    return site.json("launch", "s", "link")["code"]


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    filler = folder / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))
    yield
    filler.unlink()


def at_once(act: Callable[[], object]) -> Fault:
    return lambda: nullcontext(act())


@contextmanager
def on_serve(folder: Path, rounds: int) -> Iterator[tuple[Crowd, dict[str, Fault]]]:
    site = Site(folder / "home")
    code = launch(site, folder / "clips", rounds)
    with site.serving(stderr=subprocess.DEVNULL) as server, Crowd(site, code, size=RATERS) as crowd:

        def kill(role: str, which: int) -> None:
            wait_for(lambda: faults.processes(server, role))[which].kill()

        is_small = shutil.disk_usage(folder).total <= SMALL_DISK
        full_disk = partial(filled, folder) if is_small else partial(faults.full_disk, server.pid)
        yield (
            crowd,
            {
                "kill -9 the web server": at_once(partial(kill, "web", 0)),
                "kill -9 a web worker": at_once(partial(kill, "web", -1)),
                "kill -9 reviews": at_once(partial(kill, "reviews", 0)),
                "kill -9 jobs": at_once(partial(kill, "jobs", 0)),
                "full disk": full_disk,
            },
        )


@contextmanager
def on_compose(folder: Path, rounds: int) -> Iterator[tuple[Crowd, dict[str, Fault]]]:
    with compose.Deployment(folder, twice=["web", "reviews", "beat"]) as deployment:
        deployment.start()
        site, redis = deployment.site, deployment.redis
        code = launch(site, folder / "clips", rounds)
        deployment.wait_until_healthy()
        kills = {
            f"kill -9 {name}": at_once(deployment.containers[name].crash)
            for name in ("web", "reviews", "jobs", "beat")
        }
        others: dict[str, Fault] = {
            "Redis flushed": at_once(redis.client.flushall),
            "Redis down": partial(faults.stopped, redis),
            "PostgreSQL down": partial(faults.stopped, deployment.postgres),
            "PostgreSQL's disk full": partial(faults.full_database_disk, deployment.postgres),
        }
        with Crowd(site, code, size=RATERS, url=deployment.url, verify=deployment.trust) as crowd:
            yield crowd, kills | others


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setup", choices=["serve", "compose"])
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, setup = random.Random(options.seed), on_serve if options.setup == "serve" else on_compose

    with tempfile.TemporaryDirectory() as path, setup(Path(path), options.rounds) as (crowd, menu):
        met = rng.choices(list(menu), k=options.rounds)
        for name in met:
            with crowd.at_work():
                time.sleep(rng.uniform(0, 0.2))
                with menu[name]():
                    crowd.may_finish.set()
                    time.sleep(rng.uniform(0, 2))
        crowd.finish_study(seconds=600, skip_leases=False)
        crowd.audit()

    for name, times in sorted(Counter(met).items()):
        print(f"{times:4} x {name}")
    print(f"Replies, by status: {dict(crowd.replies)}")
    print(f"All {len(crowd.acknowledged):,} acknowledged ratings are stored, once each.")
    print(f"All {len(crowd.careless)} careless raters were excluded, once each.")


if __name__ == "__main__":
    main()
