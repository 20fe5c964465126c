"""What 0.1.0 stored and answered, as write_fixtures.py recorded it."""

import csv
import gzip
import io
import json
from pathlib import Path
from zipfile import ZipFile

import psycopg

FOLDER = Path(__file__).parent / "0.1.0"
FACTS = json.loads((FOLDER / "facts.json").read_text())
with ZipFile(FOLDER / "home.zip") as _home:
    KEY = _home.read("secret_key").decode()


def install(site):
    """Leave the site as the release left it, on the site's kind of database."""
    with ZipFile(FOLDER / "home.zip") as home:
        if url := site.environment.get("DATABASE_URL"):
            # Without the key's file, as on a second machine, the key must come from the database.
            home.extractall(site.home, [name for name in home.namelist() if "media/" in name])
            with psycopg.connect(url) as database:
                database.execute(gzip.decompress((FOLDER / "postgresql.sql.gz").read_bytes()))
        else:
            home.extractall(site.home)
    return site


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def as_released(found, released):
    """What was found, without the keys and columns that have been added since the release."""
    if isinstance(released, dict):
        return {key: as_released(found[key], value) for key, value in released.items()}
    if isinstance(released, list):
        return [as_released(*pair) for pair in zip(found, released, strict=True)]
    return found
