"""A character's self-report questions: scoring an answer, and what can be scored without knowing the character."""

from collections.abc import Sequence
from dataclasses import dataclass

from characters.content import Profile, Question
from simulacra_site.stats.cloze import cloze_matches
from simulacra_site.stats.self_report import chance_score, choice_score, weighted_total
from simulacra_site.text import one_line


@dataclass(frozen=True)
class Floors:
    """Out of 100, with no model at all; None where there are no questions."""

    random: float | None
    profile_or_longest: float | None


def distinct_options(question: Question) -> list[str]:
    """Options with the same text are one option, which is right if any copy is keyed."""
    return list(dict.fromkeys(map(one_line, question.options)))


def right_options(question: Question) -> list[str]:
    return list(dict.fromkeys(one_line(question.options[position]) for position in question.key))


def score_answer(question: Question, answer: str | Sequence[str]) -> float:
    """From 0 to 1. `answer` is the text written, or the text of each option chosen."""
    given = [answer] if isinstance(answer, str) else list(answer)
    if question.kind == "cloze":
        return float(cloze_matches(" ".join(given), question.accepted))
    return choice_score([one_line(each) for each in given], right_options(question))


def needs_story(question: Question, profile: Profile) -> bool:
    """False if the whole answer stands, word for word, in the profile."""
    if question.kind == "cloze":
        return not any(_in_profile(each, profile) for each in question.accepted)
    return not all(_in_profile(each, profile) for each in right_options(question))


def random_floor(question: Question) -> float:
    if question.kind == "cloze":
        return 0
    return chance_score(options=len(distinct_options(question)), right=len(right_options(question)))


def profile_floor(question: Question, profile: Profile) -> float:
    """The score of ticking what matches the profile, and otherwise the longest options."""
    if question.kind == "cloze":
        return float(not needs_story(question, profile))
    right = right_options(question)
    ranked = sorted(distinct_options(question), key=lambda each: (not _in_profile(each, profile), -len(each), each))
    return choice_score(ranked[: len(right)], right)


def floors(questions: Sequence[Question], profile: Profile) -> Floors:
    return Floors(
        random=weighted_total((each.kind, random_floor(each)) for each in questions),
        profile_or_longest=weighted_total((each.kind, profile_floor(each, profile)) for each in questions),
    )


def _in_profile(text: str, profile: Profile) -> bool:
    return any(cloze_matches(value, [text]) for _, value in profile.facts())
