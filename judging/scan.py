"""Before opening: answers that would give their method or model away, and the mending of mere markings."""

import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from judging.key import Answer, Arm, ScanDecision
from simulacra_site.stats.grouping import grouped
from simulacra_site.text import counted

Choice = ScanDecision.Choice

_REASONING = re.compile(r"<(think|thinking|reasoning)>.*?</\1>|\A.*?</(?:think|thinking|reasoning)>", re.I | re.S)
_TOKEN = re.compile(
    r"</?(?:think|thinking|reasoning)>|<\|[\w ]{1,30}\|>|\[/?INST\]|</?s>|<(?:start|end)_of_turn>", re.I
)
_NAMES = (
    r"(?:top|thinking|emotion|memory)[ _]agent|assistant|thinking|emotion|reflection|"
    r"(?:long-term |short-term |working |retrieved )?memor(?:y|ies)|final answer"
)
_LABEL = re.compile(rf"^[ \t*#]*(?:\[(?:{_NAMES})\]:?|(?:{_NAMES})\**:)[* \t]*", re.I | re.M)
_AGENT = re.compile(r"\b(?:top|thinking|emotion|memory)[ _]agent\b(?!\**[:\]])|\bMACM\b", re.I)
_EMPHASIS = re.compile(r"(\*\*|__)(\S[^\n]{0,300}?)\1")
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,6}|[-*•]|\d{1,2}[.)])[ \t]+", re.M)
_ACTION = re.compile(r"(?<![*\w])\*([^\s*][^*\n]{0,200})\*(?!\*)")
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]\ufe0f?")
_CURLY = re.compile("[‘’“”]")
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_OUT_OF_CHARACTER = re.compile(
    r"\b(?:as|i am|i['’]m) (?:just |only )?an? (?:ai\b|artificial intelligence|(?:large )?language model|chatbot|"
    r"virtual assistant)|\b(?:chatgpt|openai|anthropic|gpt-\d)|\bi (?:do not|don['’]t) have (?:personal )?"
    r"(?:feelings|emotions|a body)\b",
    re.I,
)
_FEWEST_FOR_LENGTH = 3
_TELLING = 0.85


@dataclass(frozen=True)
class Sign:
    """A `style` gives a method away only where the other methods seldom have it."""

    name: str
    words: str
    patterns: tuple[re.Pattern[str], ...]
    strip: Callable[[str], str] | None = None
    style: bool = False

    def found_in(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns)


SIGNS = (
    Sign(
        "reasoning",
        "a model’s reasoning tags or control tokens",
        (_TOKEN,),
        lambda text: _TOKEN.sub("", _REASONING.sub("", text)),
    ),
    Sign("label", "an agent’s label", (_LABEL,), partial(_LABEL.sub, "")),
    Sign("agent", "the name of an agent or a method", (_AGENT,)),
    Sign(
        "markdown",
        "headings, lists or bold type",
        (_EMPHASIS, _LINE_MARK),
        lambda text: _LINE_MARK.sub("", _EMPHASIS.sub(r"\2", text)),
        style=True,
    ),
    Sign("action", "words between asterisks", (_ACTION,), partial(_ACTION.sub, r"\1"), style=True),
    Sign("emoji", "emoji", (_EMOJI,), partial(_EMOJI.sub, ""), style=True),
    Sign("quotes", "curly quotation marks", (_CURLY,), lambda text: text.translate(STRAIGHT_QUOTES), style=True),
)


@dataclass(frozen=True)
class Finding:
    id: str
    summary: str
    answers: list[Answer]
    choices: tuple[ScanDecision.Choice, ...]
    strip: Callable[[str], str] | None = None


def scan(answers: Sequence[Answer]) -> list[Finding]:
    """Breaks of character and markings, in the answers as they came."""
    by_arm = _by_arm(answers)
    return [*_breaks(by_arm), *_signs(by_arm)]


def _by_arm(answers: Iterable[Answer]) -> dict[Arm, list[Answer]]:
    return grouped(sorted(answers, key=lambda answer: answer.arm.position), lambda answer: answer.arm)


def breaks_character(answer: Answer) -> bool:
    model = answer.arm.condition.model.name if answer.arm.condition else ""
    names_itself = len(model) > 3 and re.search(rf"(?<!\w){re.escape(model)}(?!\w)", answer.text, re.I)
    return bool(names_itself or _OUT_OF_CHARACTER.search(_REASONING.sub("", answer.text)))


def _breaks(by_arm: dict[Arm, list[Answer]]) -> Iterator[Finding]:
    for arm, own in by_arm.items():
        if found := [answer for answer in own if breaks_character(answer)]:
            summary = f"{arm.label}: {_share(found, own)} out of character. That is a result, so it is never mended."
            yield Finding(f"break:{arm.pk}", summary, found, (Choice.KEEP,))


def _signs(by_arm: dict[Arm, list[Answer]]) -> Iterator[Finding]:
    for sign in SIGNS:
        hits = {arm: [answer for answer in own if sign.found_in(answer.text)] for arm, own in by_arm.items()}
        rates = {arm: len(hits[arm]) / len(own) for arm, own in by_arm.items()}
        for arm, found in hits.items():
            if found and (not sign.style or 3 * min(rates.values()) < rates[arm]):
                choices = (Choice.KEEP, *([Choice.STRIP] if sign.strip else []), Choice.LEAVE_OUT)
                rarer = ", which another method seldom or never has" if sign.style else ""
                summary = f"{arm.label}: {_share(found, by_arm[arm])} with {sign.words}{rarer}."
                yield Finding(f"{sign.name}:{arm.pk}", summary, found, choices, sign.strip)


def scan_lengths(shown: Mapping[Answer, str]) -> Iterator[Finding]:
    """Length tells where nearly every answer of one method is longer, or shorter, than nearly all the others."""
    from scipy.stats import rankdata

    by_arm = _by_arm(shown)
    words = {arm: [len(shown[answer].split()) for answer in own] for arm, own in by_arm.items()}
    for arm, own in words.items():
        others = [count for other, counts in words.items() if other != arm for count in counts]
        if min(len(own), len(others)) < _FEWEST_FOR_LENGTH:
            continue
        # Mann and Whitney's U, as the share of pairs in which this method's answer is the longer.
        longer = (rankdata(own + others)[: len(own)].sum() - len(own) * (len(own) + 1) / 2) / (len(own) * len(others))
        usual, rest = statistics.median(own), statistics.median(others)
        if max(longer, 1 - longer) >= _TELLING and max(usual, rest) >= 1.3 * min(usual, rest):
            summary = (
                f"{arm.label}: its answers are {'longer' if usual > rest else 'shorter'} than the others’, "
                f"with a median of {usual:g} words against {rest:g}."
            )
            yield Finding(f"length:{arm.pk}", summary, by_arm[arm], (Choice.KEEP,))


def _share(found: Sequence[Answer], own: Sequence[Answer]) -> str:
    return f"{len(found)} of {counted(len(own), 'answer')}"
