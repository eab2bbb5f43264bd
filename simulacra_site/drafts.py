"""One person's draft, typed in two places. Neither text is written over: they are shown both, and choose."""

from collections.abc import Collection

from simulacra_site.errors import UserError
from simulacra_site.text import clean_text


class DraftedElsewhere(UserError):
    def __init__(self) -> None:
        super().__init__("Nothing was sent: you have a draft on another device or tab. Look it over, and press again.")


def both(stored: str, typed: str, *, separator: str = "\n\n") -> str:
    """Just one, if it holds the other."""
    if stored.strip() in typed:
        return typed
    return stored if typed.strip() in stored else f"{stored.rstrip()}{separator}{typed}"


def to_store(stored: str, typed: str, *, known: Collection[str]) -> str:
    """`known` is what the page that sent `typed` takes to be stored. If it does not say, `typed` stands."""
    if not known or stored.strip() in {clean_text(each).strip() for each in known}:
        return typed
    return both(stored, typed)
