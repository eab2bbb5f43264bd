"""Prompts: text files with $placeholders, put together as parts so that they can be fitted and stored once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from string import Template

from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

# English runs to about four bytes a token; three leaves room for text that is denser.
BYTES_PER_TOKEN = 3
TOKENS_PER_MESSAGE = 8


@dataclass(frozen=True)
class Part:
    text: str
    # Parts are cut to fit the context in order of `keep`, lowest first. None is never cut.
    keep: int | None = None
    name: str = ""


@dataclass(frozen=True)
class Message:
    role: str
    parts: tuple[Part, ...]

    @cached_property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts)


def message(role: str, *parts: str | Part) -> Message:
    given = (Part(part) if isinstance(part, str) else part for part in parts)
    return Message(role, tuple(Part(clean_text(part.text), part.keep, part.name) for part in given if part.text))


def read_prompts(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8").strip() for path in sorted(folder.glob("*.txt"))}


def fill(template: str, **values: object) -> str:
    """One pass, so a `$name` or `{x}` inside a value reaches the model as typed."""
    return Template(template).substitute(values)


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(TOKENS_PER_MESSAGE + -(-len(each.text.encode()) // BYTES_PER_TOKEN) for each in messages)


def fit(messages: Sequence[Message], room: int) -> tuple[list[Message], list[str]]:
    """Shorten a prompt to `room` tokens, and say what was cut.

    Parts go in order of `keep`, and of equals the earliest first. Each is cut from its end, or dropped if too little
    of it would be left.
    """
    excess = (estimate_tokens(messages) - room) * BYTES_PER_TOKEN
    if excess <= 0:
        return list(messages), []
    parts = [list(each.parts) for each in messages]
    order = sorted(
        (part.keep, m, p) for m, row in enumerate(parts) for p, part in enumerate(row) if part.keep is not None
    )
    cuts = []
    for _, m, p in order:
        if excess <= 0:
            break
        part = parts[m][p]
        raw = part.text.encode()
        kept = raw[: max(len(raw) - excess, 0)].decode(errors="ignore").rpartition(" ")[0]
        kept = kept if len(kept) >= 200 else ""
        excess -= len(raw) - len(kept.encode())
        parts[m][p] = replace(part, text=kept)
        cuts.append(f"{part.name or 'a passage'}: {len(part.text) - len(kept):,} of {len(part.text):,} characters cut")
    rebuilt = [message(each.role, *row) for each, row in zip(messages, parts, strict=True)]
    fitted = [each for each in rebuilt if each.parts]
    if estimate_tokens(fitted) > room:
        raise UserError(
            f"The prompt needs about {estimate_tokens(fitted):,} tokens even when shortened, and the model has room "
            f"for {max(room, 0):,}. Use a shorter text, or a model with a larger context."
        )
    return fitted, cuts
