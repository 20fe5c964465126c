#!/usr/bin/env python3
"""Install actionvec into .venv, then run it.

python3 start.py            serve the site, with the demo study
python3 start.py test       run the tests; further arguments go to pytest
python3 start.py deep       add PyTorch, for the pretrained encoders
python3 start.py COMMAND    run any actionvec command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
OLDEST_PYTHON = (3, 11)


def install(extras: str) -> None:
    """Install, unless that was done since the requirements last changed."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(wanted + extras.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv. The first time, this takes a few minutes.", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.run(pip, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed; pip's messages above say why.")
    stamp.touch()


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("actionvec needs Python 3.11 or newer.")
    arguments = sys.argv[1:] or ["serve", "--demo"]
    if arguments[0] == "test":
        install("[test]")
        os.chdir(ROOT)
        # The slowest tests mostly wait for servers, so there is room for more than one per core.
        parallel = [f"--numprocesses={min(2 * (os.cpu_count() or 1), 8)}", "--dist=worksteal"]
        os.execv(PYTHON, [str(PYTHON), "-m", "pytest", *parallel, *arguments[1:]])
    if arguments == ["deep"]:
        install("[deep]")
        print("The pretrained encoders are used from now on.", file=sys.stderr)
        return
    install("")
    os.execv(PYTHON, [str(PYTHON), str(ROOT / "manage.py"), *arguments])


if __name__ == "__main__":
    main()
