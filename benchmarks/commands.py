"""The time and memory that one command takes."""

import os
import subprocess
import time

import psutil

from support.servers import Site


def measure(name: str, site: Site, *arguments: object) -> None:
    started = time.monotonic()
    process = site.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak, watched = 0, psutil.Process(process.pid)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.02)
    _, status, usage = ended
    if status:
        raise SystemExit(f"{name} failed.")
    wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"{name:28}{wall:7.2f} s{cpu:7.2f} s of CPU{peak / 1e6:7.0f} MB", flush=True)
