"""People as an import finds them, before anything is stored."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple, NoReturn

from characters.interviews.participants import plain_words
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.transfer.people.turns import Talk, is_a_role, is_interviewer, is_participant, quoted

# An answer of this length is nobody else's. A few of them let a person be known again in an edited file.
TELLING_WORDS, MOST_PASSAGES = 25, 12
FEW_WORDS = 200
# Whoever speaks in this many files is taken for an interviewer, until the researcher says otherwise.
FILES_OF_AN_INTERVIEWER = 3
_LIKE_A_CODE = re.compile(r"[A-Za-z]{0,4}[-_]?\d{1,8}[A-Za-z]?")


@dataclass
class Arrival:
    file: str
    origin: str
    code: str = ""
    name: str = ""
    demographics: dict[str, str] = field(default_factory=dict)
    persona: str = ""
    exchanges: list[dict[str, str]] = field(default_factory=list)
    # What `marks` knows again: exactly this material; the same person in the same file; and their longest answers.
    exactly: str = ""
    voices: list[str] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)
    # "replace" or "append", for someone who has a transcript already.
    if_present: str = ""
    oddities: list[str] = field(default_factory=list)
    problem: str = ""

    @property
    def holds(self) -> str:
        words = counted(sum(len(each["answer"].split()) for each in self.exchanges), "word")
        is_stream = any("kind" in each for each in self.exchanges)
        number = len(self.exchanges)
        said = f"{counted(number, 'memory', 'memories') if is_stream else counted(number, 'answer')} of {words}"
        facts = [counted(len(self.demographics), "demographic fact")] if self.demographics else []
        return ", ".join([said if self.exchanges else "No memories", *facts])


class Speaker(NamedTuple):
    label: str
    turns: int
    words: int
    sample: str


@dataclass
class Choice:
    """What the researcher says of one file."""

    speakers: Sequence[str] = ()
    code: str = ""
    if_present: str = ""
    is_left_out: bool = False


@dataclass
class Recording:
    file: str
    talk: Talk

    @cached_property
    def speakers(self) -> list[Speaker]:
        said: dict[str, list[str]] = {}
        for turn in self.talk.turns:
            said.setdefault(turn.speaker, []).append(turn.text)
        return [
            Speaker(label, len(texts), len(" ".join(texts).split()), max(texts[:5], key=len)[:200])
            for label, texts in said.items()
        ]

    def evident_participant(self, interviewers: Sequence[str] = ()) -> list[str]:
        """Only where the labels leave no doubt. Speaking most proves nothing."""
        labels, named = [each.label for each in self.speakers], set(map(plain_words, interviewers))
        others = [each for each in labels if not is_interviewer(each) and plain_words(each) not in named]
        if len(others) == 1 and len(labels) > 1:
            return others
        marked = [each for each in others if is_participant(each) and len(each) > 1]
        return marked if len(marked) == 1 else []

    def marks_of(self, label: str) -> tuple[str, list[str]]:
        """Of words alone, so that another format, label or line width makes no difference."""
        own = [_bare(turn.text) for turn in self.talk.turns if turn.speaker == label]
        longest = sorted({each for each in own if len(each.split()) >= TELLING_WORDS}, key=lambda t: (-len(t), t))
        return f"voice {' '.join(own)} in {self._all_words}", [f"passage {each}" for each in longest[:MOST_PASSAGES]]

    @cached_property
    def _all_words(self) -> str:
        return _bare(" ".join(turn.text for turn in self.talk.turns))

    def arrival(self, choice: Choice, *, withdrawn: Mapping[str, str]) -> Arrival:
        """`withdrawn` names those of the speakers who have. Their turns are not kept, even as questions."""
        chosen = [each for each in self.speakers if each.label in choice.speakers]
        labels = [each.label for each in chosen]
        arrival = Arrival(
            self.file,
            f"Imported from {PurePosixPath(self.file).name}",
            code=choice.code.strip(),
            if_present=choice.if_present,
            oddities=list(self.talk.oddities),
        )
        if not chosen:
            speakers = ", ".join(f"“{each.label}” ({counted(each.words, 'word')})" for each in self.speakers[:12])
            arrival.problem = f"Say who the participant is, among {speakers}."
            return arrival
        arrival.name = next((each for each in labels if not is_a_role(each)), "")
        for voice, passages in map(self.marks_of, labels):
            arrival.voices.append(voice)
            arrival.passages += passages
        arrival.exactly = "transcript " + " | ".join(arrival.voices)
        others = [each for each in self.speakers if each not in chosen and each.label not in withdrawn]
        # Labels are often names, so several other speakers are told apart by number.
        prefixes = {each.label: f"(Speaker {n}) " if len(others) > 1 else "" for n, each in enumerate(others, 1)}
        asked: list[tuple[str, str]] = []
        is_answering = False
        for speaker, text in self.talk.turns:
            if speaker in labels and is_answering:
                arrival.exchanges[-1]["answer"] += f" {text}"
            elif speaker in labels:
                arrival.exchanges.append({"question": "\n".join(map("".join, asked)), "answer": text})
                asked = []
            elif speaker in prefixes:
                asked.append((prefixes[speaker], text))
            is_answering = speaker in labels
        arrival.oddities += _remarks(chosen, others, [text for _, text in asked])
        arrival.oddities += [f"The turns of {who}, who has withdrawn, are left out." for who in withdrawn.values()]
        return arrival


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _remarks(chosen: list[Speaker], others: list[Speaker], unanswered: list[str]) -> list[str]:
    remarks, words = [], sum(each.words for each in chosen)
    if len(others) > 1:
        remarks.append(
            f"{len(others)} others speak: {quoted(each.label for each in others)}. Their words are kept as the "
            "questions, without their labels."
        )
    if (most := max(others, key=lambda each: each.words, default=None)) and most.words > words:
        remarks.append(f"“{most.label}” says more than the participant: {most.words:,} words to {words:,}.")
    elif words < FEW_WORDS:
        remarks.append(f"The participant says only {counted(words, 'word')}, which is little to build an agent from.")
    if unanswered:
        remarks.append(f"Left out: {counted(len(' '.join(unanswered).split()), 'word')} after their last answer.")
    return remarks


@dataclass
class People:
    """A parcel of transcripts, or of agents that come with their own ids."""

    source: str
    recordings: list[Recording] = field(default_factory=list)
    agents: list[Arrival] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def usual_codes(self) -> dict[str, str]:
        """A file's name, if it is like P012 and no other file has it. Any other might be a name, or anyone's."""
        stems = {each.file: PurePosixPath(each.file).stem for each in self.recordings}
        counts = Counter(stem.casefold() for stem in stems.values())
        return {
            file: stem if _LIKE_A_CODE.fullmatch(stem) and counts[stem.casefold()] == 1 else ""
            for file, stem in stems.items()
        }

    def usual_choices(self) -> dict[str, Choice]:
        """What a preview starts from, by file."""
        files, codes = Counter(one.label for each in self.recordings for one in each.speakers), self.usual_codes()
        regulars = [label for label, count in files.items() if count >= FILES_OF_AN_INTERVIEWER]
        return {
            each.file: Choice(each.evident_participant() or each.evident_participant(regulars), codes[each.file])
            for each in self.recordings
        }

    def store(self, *, project: Project, user: User | None) -> NoReturn:
        raise UserError(
            "This holds real people, who need a preview and a basis of consent. Import it under Transcripts, "
            "“Import transcripts”."
        )
