"""What one check found, and how to mend it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "warning", "problem"]
    found: str
    mend: str = ""

    @property
    def is_fine(self) -> bool:
        return self.state == "ok"

    @property
    def is_problem(self) -> bool:
        return self.state == "problem"


def fine(subject: str, found: str) -> Finding:
    return Finding(subject, "ok", found)


def warning(subject: str, found: str, mend: str) -> Finding:
    return Finding(subject, "warning", found, mend)


def problem(subject: str, found: str, mend: str = "") -> Finding:
    """Without `mend`, `found` is a UserError's message, which says what to do."""
    return Finding(subject, "problem", found, mend)
