"""Small pieces of the sentences that users read."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """Such as "1 clip" or "2,000 clips"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(parts: Iterable[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = [*parts] or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last
