"""Text as it is stored: what PostgreSQL accepts, with one kind of line break."""

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any


def clean_text(text: str) -> str:
    """Drop NUL, replace half an emoji with U+FFFD, and write every line break as LF."""
    try:
        text.encode()
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\x00", "")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean_json(value: Any) -> Any:
    return with_each_text(value, clean_text)


def with_each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every string in a JSON value."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {with_each_text(key, change): with_each_text(member, change) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [with_each_text(member, change) for member in value]
    return value


def one_line(text: str) -> str:
    return " ".join(text.split())


def split_paragraphs(text: str) -> list[str]:
    """Blank lines end paragraphs."""
    return [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]


def whole_number(text: str) -> int | None:
    """None for anything else, and for a number too large for an integer column."""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def printable(text: str) -> str:
    """On one line, and with nothing that could steer a terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def in_natural_order(name: str) -> list[tuple[int, str]]:
    """Participant 2 before Participant 10."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", name)]


def and_listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def rounded(value: float, digits: int) -> str:
    """A half goes away from zero, as by hand, whichever side of it the arithmetic's last bits fell."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{value:.{digits + 9}f}'):.{digits}f}"


def percent(share: float) -> str:
    return f"{rounded(100 * share, 0)}%"
