"""The part of a transcript that an agent may read, and the passages that it is retrieved by."""

import random
import textwrap
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from characters.interviews.models import Transcript
from simulacra_site.llm.guard import Barred
from simulation.models import Agent

PASSAGE_CHARACTERS = 1000


@dataclass
class Reading:
    # All the exchanges, as they are shown to a model.
    texts: Sequence[str]
    # The positions of those that a lesion leaves, in order.
    kept: Sequence[int]
    # When it was last seen to be the person's newest.
    checked_at: float = field(default_factory=time.monotonic)

    @cached_property
    def text(self) -> str:
        return "\n\n".join(self.texts[position] for position in self.kept)

    def windows(self, size: int) -> list[str]:
        """What is kept, in as few stretches of at most `size` bytes as will hold it."""
        if len((whole := self.text).encode()) <= size:
            return [whole]
        windows, used = [list[str]()], 0
        for piece in (piece for position in self.kept for piece in passages_of(self.texts[position])):
            length = len(piece.encode()) + 2
            if used and used + length > size:
                windows.append([])
                used = 0
            windows[-1].append(piece)
            used += length
        return ["\n\n".join(pieces) for pieces in windows]


def reading_of(agent: Agent) -> Reading:
    exchanges, cut = require_newest(agent).exchanges, agent.material.get("cut")
    return Reading([_shown(each) for each in exchanges], kept_after(exchanges, **cut) if cut else range(len(exchanges)))


def require_newest(agent: Agent) -> Transcript:
    newest = Transcript.objects.filter(participant=agent.subject).only("pk").first()
    if newest is None or str(newest.pk) != agent.material["transcript"]:
        raise Barred(
            f"The transcript of {agent.subject_name} has been changed since this agent was built, and the old one is "
            "no longer used. Start anew once the new one is approved."
        )
    return newest


def kept_after(exchanges: Sequence[Mapping[str, str]], *, share: int, seed: str) -> list[int]:
    """Under one seed, a larger share removes all that a smaller one does. At least one exchange stays.

    An imported reflection may rest on any exchange, so none stays.
    """
    said = [position for position, each in enumerate(exchanges) if each.get("kind") != "reflection"]
    random.Random(seed).shuffle(said)
    return sorted(said[: max(1, (len(said) * (100 - share) + 50) // 100)])


def passages_of(text: str) -> list[str]:
    return [text] if len(text) <= PASSAGE_CHARACTERS else textwrap.wrap(text, PASSAGE_CHARACTERS)


def _shown(exchange: Mapping[str, str]) -> str:
    if kind := exchange.get("kind"):
        return f"{kind.capitalize()}: {exchange['answer']}"
    asked = f"Interviewer: {exchange['question']}\n" if exchange["question"] else ""
    return f"{asked}Participant: {exchange['answer']}"
