"""One person's draft, typed in two places. Neither text is written over: they are shown both, and choose."""

from collections.abc import Collection

from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

PARAGRAPH = "\n\n"


class DraftedElsewhere(UserError):
    def __init__(self) -> None:
        super().__init__("Nothing was sent: you have a draft on another device or tab. Look it over, and press again.")


def both(stored: str, typed: str, *, separator: str = PARAGRAPH) -> str:
    """Just one, if it holds the other. A few letters found in the middle of `stored` may be a new text's first."""
    if stored.strip() in typed:
        return typed
    if not typed.strip() or _around(stored, typed, separator):
        return stored
    return f"{stored.strip()}{separator}{typed.strip()}"


def is_news(stored: str, *, known: Collection[str]) -> bool:
    """`known` is what a page takes to be stored. If it does not say, nothing is news to it."""
    return bool(known and stored.strip()) and stored.strip() not in {clean_text(each).strip() for each in known}


def to_store(stored: str, typed: str, *, known: Collection[str]) -> str:
    """`typed`, with whatever another page has stored that its own does not know of."""
    if not is_news(stored, known=known) or stored.strip() in typed:
        return typed
    # Where the other page has only added paragraphs, this one's earlier text is not kept beside its later.
    for earlier in sorted(map(clean_text, known), key=len, reverse=True):
        if earlier.strip() and (around := _around(stored, earlier, PARAGRAPH)):
            return PARAGRAPH.join(filter(None, (around[0], typed.strip(), around[1])))
    return both(stored, typed)


def _around(text: str, part: str, separator: str) -> tuple[str, str] | None:
    """What comes before and after `part`, if it stands in `text` between separators."""
    before, found, after = f"{separator}{text.strip()}{separator}".partition(f"{separator}{part.strip()}{separator}")
    return (before.strip(), after.strip()) if found else None
