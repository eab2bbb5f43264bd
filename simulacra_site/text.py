"""Text as it is stored: what PostgreSQL accepts, with one kind of line break."""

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
    """Apply `clean_text` to every string in a JSON value."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, dict):
        return {clean_json(key): clean_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [clean_json(member) for member in value]
    return value


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def rounded(value: float, digits: int) -> str:
    """A half goes away from zero, as by hand, whichever side of it the arithmetic's last bits fell."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{value:.{digits + 9}f}'):.{digits}f}"


def percent(share: float) -> str:
    return f"{rounded(100 * share, 0)}%"
