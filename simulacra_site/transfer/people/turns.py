"""Who said what, from lines that carry speakers' labels. Every format of transcript ends up here."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from characters.interviews.review.vocabulary import everyday_words
from simulacra_site.text import counted, first_few

UNLABELLED = "unlabelled"
_INTERVIEWER = re.compile(r"(?:interviewer|moderator|researcher|facilitator|question|int|iv|i|q)\W?\d*")
_PARTICIPANT = re.compile(r"(?:participant|respondent|interviewee|subject|informant|answer|resp|p|r|a)\W?\d*")
_ANYONE = re.compile(rf"(?:unknown )?(?:speaker|spk|s|unknown|male|female|{UNLABELLED})[\W_]?(?:\d*|[a-z])")
_HEADER = re.compile(
    r"(?:interview |participant |project |study |file ?|audio |start |end )?(?:date|time|location|place|duration|length"
    r"|title|project|study|id|name|code|number|file|transcriber|transcribed by|present|attendees|age|gender|language)"
    r"|date of interview|speakers?|transcript|keywords"
)
# A label with one of these in it is the start of a sentence: "My advice is: …".
_OF_A_SENTENCE = re.compile(r"\b(?:is|was|are|were|said|says|say|told|asked|thought|goes|went|like|this|that|me)\b")
_OPENS_A_SENTENCE = re.compile(r"(?:I|My|The|And|But|So|It|He|She|We|They|You|One|For|Here|There)(?:['’]\w+)? [a-z]")

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,-]\d{1,3})?(?: ?[AaPp][Mm]\b)?"
_TIME = rf"[\[(#]?{_CLOCK}(?:\s?[-–]\s?{_CLOCK})?[\])#]?"
_NAME = r"(?P<name>[^\s:：\[(*\"“][^:：?!\t]{0,59}?)"
_LABELLED = re.compile(
    rf"(?:(?:>>|-) ?)?(?P<before>{_TIME}[\s-]{{0,9}})?\**{_NAME}\**(?P<after>[\s-]{{0,9}}{_TIME})?"
    r" {0,3}(?:：|:(?!\d\d|//))\**\s*(?P<text>.*)"
)
# Otter and Teams; Word's own transcription; Zoom's saved captions.
_HEADINGS = [
    re.compile(rf"{_NAME}\s{{1,12}}{_TIME}"),
    re.compile(rf"{_TIME}\s{{1,12}}{_NAME}"),
    re.compile(rf"\[(?P<name>[^\]]{{1,60}})\]\s{{1,12}}{_TIME}"),
]
_ONLY_A_TIME = re.compile(_TIME)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u00ad\ufeff]")


class Turn(NamedTuple):
    speaker: str
    text: str


@dataclass
class Talk:
    turns: list[Turn]
    oddities: list[str] = field(default_factory=list)


class Line(NamedTuple):
    whole: str
    label: str = ""
    text: str = ""
    is_timed: bool = False


def is_interviewer(label: str) -> bool:
    return bool(_INTERVIEWER.fullmatch(label.casefold())) or "interviewer" in re.findall(r"\w+", label.casefold())


def is_participant(label: str) -> bool:
    return bool(_PARTICIPANT.fullmatch(label.casefold()))


def is_a_role(label: str) -> bool:
    return is_interviewer(label) or is_participant(label) or bool(_ANYONE.fullmatch(label.casefold()))


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def split_line(line: str, *, headings: bool = False) -> Line:
    """Whether the label is a speaker's is decided later, from the whole file."""
    whole = tidy(line)
    for pattern in _HEADINGS if headings and len(whole) < 100 else ():
        if (match := pattern.fullmatch(whole)) and _is_capitalised(match["name"]) and not whole.endswith((".", ",")):
            return Line(whole, match["name"], "", is_timed=True)
    if match := _LABELLED.fullmatch(whole):
        label = re.sub(r"^([QA])\d+$", r"\1", match["name"].strip())
        return Line(whole, label, match["text"], is_timed=bool(match["before"] or match["after"]))
    first, tab, rest = line.strip().partition("\t")
    return Line(whole, tidy(first), tidy(rest)) if tab and is_a_role(tidy(first)) else Line(whole)


def speakers_among(lines: Sequence[Line], *, trusting: bool = False) -> set[str]:
    """In lower case. `trusting` is for a file in which nearly every line has a label."""
    counts = Counter(line.label.casefold() for line in lines if line.label)
    # Where speakers come with a time, a colon without one is only a colon.
    needs_time = 2 * sum(line.is_timed for line in lines) >= max(4, counts.total())

    def is_a_speaker(line: Line) -> bool:
        label = re.sub(r"\s?\(.*\)", "", line.label)
        if is_a_role(label):
            return True
        if len(label.split()) > 6 or _OF_A_SENTENCE.search(label) or _OPENS_A_SENTENCE.match(label):
            return False
        if trusting or line.is_timed or needs_time:
            return trusting or line.is_timed
        if counts[line.label.casefold()] > 1:
            return _is_capitalised(label) or (len(label.split()) < 4 and "," not in label)
        return _is_capitalised(label) and label.casefold() not in everyday_words()

    return {line.label.casefold() for line in set(lines) if line.label and is_a_speaker(line)}


def read_lines(text: str) -> Talk | None:
    """None unless people take turns in it."""
    lines = [split_line(line, headings=True) for line in text.split("\n") if not _ONLY_A_TIME.fullmatch(line.strip())]
    speakers = {each for each in speakers_among(lines) if not _HEADER.fullmatch(each)}
    start = _end_of_header(lines, speakers)
    said: list[Turn] = []
    speaker, gap, doubtful = "", "", []
    for line in lines[start:]:
        if line.label.casefold() in speakers:
            speaker, gap = line.label, ""
            said.append(Turn(speaker, line.text))
        elif not line.whole:
            gap = "\n\n"
        else:
            doubtful += [line.label] if line.label and _is_capitalised(line.label) else []
            said.append(Turn(speaker, gap + line.whole))
            gap = ""
    talk = Talk(joined(said))
    counts = Counter(turn.speaker for turn in talk.turns)
    labels = Counter(line.label.casefold() for line in lines[start:] if line.label.casefold() in speakers)
    if not counts or not (any(map(is_a_role, counts)) or max(labels.values()) > 1):
        return None
    if above := [line.whole for line in lines[:start] if line.whole]:
        words = counted(len(" ".join(above).split()), "word")
        talk.oddities.append(f"Left out as a heading: the {words} above the first turn, from “{above[0][:40]}”.")
    if doubtful:
        talk.oddities.append(f"Read as part of a turn, not as speakers: {quoted(doubtful)}.")
    return talk


def joined(turns: Iterable[Turn]) -> list[Turn]:
    """One turn for as long as the speaker stays the same, under the first spelling of their label."""
    spellings: dict[str, str] = {}
    runs: list[tuple[str, list[str]]] = []
    for speaker, text in turns:
        if text:
            speaker = spellings.setdefault(speaker.casefold(), speaker)
            if not runs or runs[-1][0] != speaker:
                runs.append((speaker, []))
            runs[-1][1].append(text if text.startswith("\n") else f" {text}")
    return [Turn(speaker, "".join(texts).strip()) for speaker, texts in runs]


def quoted(labels: Iterable[str], most: int = 8) -> str:
    return first_few([f"“{each}”" for each in dict.fromkeys(labels)], most)


def _is_capitalised(label: str) -> bool:
    words = [word for word in label.split() if word not in ("de", "la", "van", "von", "der")]
    return 0 < len(words) <= 5 and not any(word[0].islower() for word in words) and any(map(str.isalpha, label))


def _end_of_header(lines: Sequence[Line], speakers: set[str]) -> int:
    """Beside a date or a place, "Interviewer: Jo Pike" says who took part and is not a turn."""
    first = next((at for at, line in enumerate(lines) if line.label.casefold() in speakers), len(lines))
    end, has_facts = first, False
    for at, line in enumerate(lines[:60]):
        if line.label.casefold() not in speakers:
            has_facts = has_facts or bool(_HEADER.fullmatch(line.label.casefold()))
        elif line.is_timed or not _is_capitalised(line.text) or line.text.endswith((".", "?", "!", ",")):
            return at if has_facts and end > first else first
        else:
            end = at + 1
    return first
