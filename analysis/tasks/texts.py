"""The catalogue of sentences that raters read, which is texts.toml, and filling them in."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

SECTIONS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
PAPER_TEXTS = SECTIONS.pop("paper")
TEXTS = {key: words for section in SECTIONS.values() for key, words in section.items()}

LONGEST = 1000
SHORTEST = {"rejected_empty": 100}  # Prolific takes no shorter reason
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
# Without these a rater could not pass an attention check, or be paid.
ESSENTIAL = {"wanted", "code"}


class Text(str):
    """A sentence in the catalogue's words, which `Task.say` can put into a study's own."""

    key: str
    values: Mapping[str, object]


def text(key: str, /, **values: object) -> Text:
    sentence = Text(fill(TEXTS[key], values))
    sentence.key, sentence.values = key, values
    return sentence


def fill(words: str, values: Mapping[str, object]) -> str:
    return PLACEHOLDER.sub(lambda found: str(values[found[1]]), words)


def text_problems(texts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for key, words in texts.items():
        if key not in TEXTS:
            near = "".join(f" (the nearest is {n})" for n in get_close_matches(key, TEXTS, 1))
            yield f"texts.{key}", f"no sentence has this key{near}"
            continue
        if not (least := SHORTEST.get(key, 1)) <= len(words) <= LONGEST:
            yield f"texts.{key}", f"it must be from {least} to {LONGEST:,} characters long"
        known, used = (set(PLACEHOLDER.findall(each)) for each in (TEXTS[key], words))
        offered = ", ".join(f"{{{name}}}" for name in sorted(known)) or "none"
        for name in sorted(used - known):
            yield f"texts.{key}", f"{{{name}}} is not a placeholder here, which has {offered}"
        for name in sorted((known - used) & ESSENTIAL):
            yield f"texts.{key}", f"it must hold {{{name}}}"
