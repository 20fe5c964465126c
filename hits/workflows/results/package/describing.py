"""What a package says about itself: its README, its codebook and its tables' schemas."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from django.utils import timezone

from analysis import datapackage
from analysis.datapackage import Manifest, Origin, Resource
from analysis.tables.cells import escape
from hits.models import Study
from hits.workflows.results.fields import Field
from hits.workflows.results.package.tables import Sheet
from hits.workflows.results.writers import Table
from hits.workflows.studies.importing.packages import RULES

# By their names in SPDX, which Hugging Face writes in lower case.
LICENSES = {
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "CC-BY-SA-4.0": "https://creativecommons.org/licenses/by-sa/4.0/",
    "CC-BY-NC-4.0": "https://creativecommons.org/licenses/by-nc/4.0/",
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
}
TYPES = {str: "string", int: "integer", float: "number"}
KEYS = {datapackage.CLIPS: "filename", datapackage.RATERS: "rater"}
SIMULATED = "This is a demo or a rehearsal. It holds simulated raters, and is not evidence."
CODEBOOK = [
    Field("table", str, "The file."),
    Field("column", str, "The column's name."),
    Field("type", str, "string, integer or number."),
    Field("values", str, "The ends of its scale, or its choices."),
    Field("meaning", str, "What it holds. For an item, the words that raters saw."),
]


def codebook(sheets: Sequence[Sheet]) -> Sheet:
    rows = [
        (sheet.path, field.name, TYPES[field.type], _values(field), field.meaning)
        for sheet in sheets
        for field in sheet.table.fields
    ]
    return Sheet("codebook.csv", "Every column of the tables.", Table.declared(CODEBOOK, rows))


def schema(sheet: Sheet) -> dict[str, Any]:
    """A Table Schema. Names and choices are as the file has them, safe for a spreadsheet."""
    names = [field.name for field in sheet.table.fields]
    described: dict[str, Any] = {"fields": [_field(field) for field in sheet.table.fields]}
    if sheet.path in KEYS:
        return described | {"primaryKey": [KEYS[sheet.path]]}
    references = [
        {"fields": [key], "reference": {"resource": name_of(path), "fields": [key]}}
        for path, key in KEYS.items()
        if key in names
    ]
    return described | ({"foreignKeys": references} if references else {})


def name_of(path: str) -> str:
    return path.rpartition(".")[0].lower()


def manifest(study: Study, resources: list[Resource], license: str) -> Manifest:
    rules = {name: getattr(study, name) for name in RULES}
    return Manifest(
        name=study.name.lower(),
        title=_title(study),
        description=_summary(study),
        created=timezone.now().isoformat(timespec="seconds"),
        licenses=[{"name": license, "path": LICENSES[license]}] if license else [],
        resources=resources,
        actionvec=Origin(1, version("actionvec"), study.simulated, rules),
    )


def readme(study: Study, resources: Sequence[Resource], license: str, audio: int) -> str:
    """Hugging Face reads its front matter, to show each table apart."""
    lines = ["---", f'pretty_name: "{_title(study)}"']
    lines += [f"license: {license.lower()}"] if license else []
    lines += ["configs:"]
    for table in (each for each in resources if each.schema):
        lines += [f"- config_name: {table.name}", f"  data_files: {table.path}"]
    lines += ["---", "", f"# {_title(study)}", "", _summary(study), ""]
    lines += ["| File | Contents |", "|---|---|"]
    lines += [f"| `{each.path}` | {each.description} |" for each in resources]
    lines += [f"| `audio/` | The original files of the clips: {audio:,}. |"] if audio else []
    terms = f"The ratings are under [{license}]({LICENSES.get(license)})."
    lines += [
        f"| `{datapackage.MANIFEST}` | Frictionless metadata, with the files' checksums. |",
        "",
        "Raters appear under pseudonyms. Unfinished work, practice and gold clips are left out.",
        "An empty cell is a missing value. Text that a spreadsheet would run as a formula has a",
        "`'` in front.",
        "",
        terms if license else "No licence has been stated for the ratings.",
        "The sounds, and any imported ratings, keep the terms and credit that they came with.",
        "",
        "To compute the vectors and agreement again with actionvec:",
        "",
        "```sh",
        "actionvec create_study again",
        "actionvec import_package again THIS_FOLDER",
        "actionvec export again vectors",
        "actionvec agreement again",
        "```",
    ]
    return "\n".join(lines) + "\n"


def _title(study: Study) -> str:
    return study.name + " (simulated)" * study.simulated


def _summary(study: Study) -> str:
    return SIMULATED if study.simulated else "Listeners' ratings of sound clips."


def _values(field: Field) -> str:
    if isinstance(field.values, range):
        return f"from {field.values[0]} to {field.values[-1]}"
    return "; ".join(map(str, field.values))


def _field(field: Field) -> dict[str, Any]:
    described: dict[str, Any] = {"name": escape(field.name), "type": TYPES[field.type]}
    if isinstance(field.values, range):
        described["constraints"] = {"minimum": field.values[0], "maximum": field.values[-1]}
    elif field.values:
        described["constraints"] = {"enum": [escape(str(choice)) for choice in field.values]}
    return described | {"description": field.meaning}
