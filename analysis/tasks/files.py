"""Task files, which are TOML, and the ones that ship as presets."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import tomli_w

from analysis.errors import InputError
from analysis.files import MB, PathOrFile, open_file
from analysis.tasks.checking import check_task
from analysis.tasks.task import PAPER, Task

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
# A task file may hold these two of a study's own settings as well.
BESIDE = ("title", "consent")


class TaskFile(NamedTuple):
    task: Task
    beside: dict[str, str]


def read_task(file: PathOrFile) -> TaskFile:
    """A file, or the name of a preset: `paper`, or one of `PRESETS`."""
    if isinstance(file, str) or (isinstance(file, Path) and not file.is_file()):
        if str(file) == "paper":
            return TaskFile(PAPER, {})
        file = PRESETS.get(str(file), file)
    with open_file(file, MB) as opened:
        try:
            data = tomllib.loads(opened.file.read().decode("utf-8-sig"))
            beside = {key: data.pop(key) for key in BESIDE if key in data}
            if wrong := [key for key, value in beside.items() if not isinstance(value, str)]:
                raise InputError(f"{wrong[0]}: it must be text, in quotation marks.")
            return TaskFile(check_task(data), beside)
        except UnicodeDecodeError:
            raise InputError(f"{opened.name} is not UTF-8, as a TOML file must be.") from None
        except (tomllib.TOMLDecodeError, InputError) as error:
            raise InputError(f"{opened.name}: {error}") from None


def write_task(task: Task, **beside: str) -> str:
    data = task.as_data()
    for block in data["blocks"]:
        if "items" in block and not any("meaning" in item for item in block["items"]):
            block["items"] = [item["name"] for item in block["items"]]
    return tomli_w.dumps(beside | data, multiline_strings=True)
