"""Scores by method, with the character as the unit of analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from judging.report.data import FIT, SIMILARITY, TASKS, Rating, StudyData
from simulacra_site.stats.comparisons import Comparison, paired_comparisons
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval

FINAL = "final"


@dataclass(frozen=True)
class MethodScores:
    """`by_character` holds each character's score in each task, and under FINAL where it has both."""

    label: str
    by_character: dict[str, dict[str, float]]

    def estimate(self, part: str) -> Estimate:
        return mean_interval(list(self.by_character[part].values()))

    @property
    def final(self) -> Estimate:
        return self.estimate(FINAL)


@dataclass(frozen=True)
class Results:
    methods: list[MethodScores]

    def comparisons(self, part: str = FINAL) -> list[Comparison]:
        return paired_comparisons({each.label: dict(each.by_character[part].items()) for each in self.methods})


def results_of(data: StudyData, ratings: Sequence[Rating]) -> Results:
    """A task's score for one simulacrum is the mean of its judges' means (Xie et al., Human Simulacra)."""
    groups = grouped(ratings, lambda each: (each.method, each.task))
    methods = []
    for method in data.methods:
        parts = {
            task: {
                character: fmean(fmean(map(data.points, own)) for own in grouped(its, lambda each: each.judge).values())
                for character, its in sorted(
                    grouped(groups.get((method.label, task), ()), lambda each: each.character).items()
                )
            }
            for task in TASKS
        }
        fit, similarity = parts[FIT], parts[SIMILARITY]
        parts[FINAL] = {
            character: fit[character] + similarity[character] for character in fit if character in similarity
        }
        methods.append(MethodScores(method.label, parts))
    return Results(methods)
