"""Rates in Asch's experiment. Unanswered trials are in none of them."""

from collections.abc import Iterable
from statistics import fmean

from experiments.observations import Observation
from simulacra_site.stats.asch import CRITICAL_TRIALS, Verdict, verdict
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval

LINES = ("line 1", "line 2", "line 3")
# The two series.
GROUP, CONTROL = "group", "control"
DEBRIEFING = "debriefing"
ERRORS = (Verdict.YIELDED, Verdict.OTHER_ERROR)


def critical(series: str, number: int | None = None) -> str:
    """The tag of a series' critical trials, or of one of them."""
    return f"{series}-critical" + (f"-{number}" if number else "")


def neutral(series: str) -> str:
    """The tag of the trials on which the group is right."""
    return f"{series}-neutral"


def verdict_of(each: Observation) -> Verdict:
    return verdict(LINES.index(each.answer) + 1, right=each.item.data["right"], majority=each.item.data["majority"])


def answered_with(observations: Iterable[Observation], tag: str) -> list[Observation]:
    return [each for each in observations if each.answered and tag in each.item.tags]


def rate(observations: Iterable[Observation], tag: str, *verdicts: Verdict) -> float | None:
    """One subject's percentage. Each trial weighs the same, however many of its repetitions were answered."""
    trials = grouped(answered_with(observations, tag), lambda each: each.item.key).values()
    return 100 * fmean(fmean(verdict_of(each) in verdicts for each in own) for own in trials) if trials else None


def rates(observations: Iterable[Observation], tag: str, *verdicts: Verdict) -> list[float]:
    """Of each subject that has one."""
    subjects = grouped(observations, lambda each: each.item.subject).values()
    return [found for own in subjects if (found := rate(own, tag, *verdicts)) is not None]


def group_effect(observations: Iterable[Observation], *verdicts: Verdict) -> Estimate:
    """The rate in the group less the same subject's rate alone."""
    subjects = grouped(observations, lambda each: each.item.subject).values()
    pairs = [[rate(own, critical(series), *verdicts) for series in (GROUP, CONTROL)] for own in subjects]
    return mean_interval([group - alone for group, alone in pairs if group is not None and alone is not None])


def share_yielding(observations: Iterable[Observation], *, times: int) -> float | None:
    """The percentage of sittings with just that many yields. A person sat once, so repetitions are not pooled.

    Only a sitting with all its critical trials answered counts. Each subject weighs the same.
    """
    shares = []
    for own in grouped(answered_with(observations, critical(GROUP)), lambda each: each.item.subject).values():
        whole = [each for each in grouped(own, lambda each: each.repetition).values() if len(each) == CRITICAL_TRIALS]
        if whole:
            shares.append(fmean(list(map(verdict_of, each)).count(Verdict.YIELDED) == times for each in whole))
    return 100 * fmean(shares) if shares else None
