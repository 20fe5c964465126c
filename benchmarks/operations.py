"""Backup and restore beside Django's own commands, and what idling costs.

python -m benchmarks.operations
"""

import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.commands import measure
from benchmarks.studies import launch
from support.servers import Postgres, Redis, Site

SIZES = (20_000, 200_000)
IDLE_SECONDS = 60


def idle(name: str, site: Site) -> None:
    with site.serving(stderr=subprocess.DEVNULL) as server:
        time.sleep(30)
        processes = psutil.Process(server.pid).children(recursive=True)

        def used() -> tuple[float, int]:
            cpu = sum(sum(process.cpu_times()[:2]) for process in processes)
            return cpu, sum(process.io_counters().write_bytes for process in processes)

        before = used()
        time.sleep(IDLE_SECONDS)
        cpu, written = (
            (now - then) / IDLE_SECONDS for now, then in zip(used(), before, strict=True)
        )
        memory = sum(process.memory_full_info().pss for process in processes)
    print(f"{name:28}{cpu:7.1%} of a core{written / 1e3:7.1f} kB/s written{memory / 1e6:7.0f} MB")


def copy(folder: Path, postgres: Postgres, clips: int) -> None:
    print(f"{clips:,} clips, {3 * clips:,} ratings")
    folder.mkdir()
    site, moved = Site(folder / "a"), Site(folder / "b", DATABASE_URL=postgres.new_database())
    launch(site, clips, rated=clips)
    backup, dump = folder / "backup.zip", folder / "dump.jsonl"
    measure("backup from SQLite", site, "backup", backup)
    measure("restore to SQLite", Site(folder / "c"), "restore", backup)
    measure("restore to PostgreSQL", moved, "restore", backup)
    measure("backup from PostgreSQL", moved, "backup", folder)
    measure("dumpdata from SQLite", site, "dumpdata", "hits", "--format=jsonl", "-o", dump)
    if clips == min(SIZES):  # loaddata takes minutes
        plain = Site(folder / "d")
        plain.run("migrate")
        measure("loaddata to SQLite", plain, "loaddata", dump)
    print(f"The backup has {backup.stat().st_size / 1e6:.1f} MB.")


def main() -> None:
    with tempfile.TemporaryDirectory() as path, Postgres() as postgres, Redis() as redis:
        folder = Path(path)
        for clips in SIZES:
            copy(folder / str(clips), postgres, clips)
        idle("idle, SQLite", Site(folder / "plain"))
        servers = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        idle("idle, PostgreSQL and Redis", Site(folder / "full", **servers))


if __name__ == "__main__":
    main()
