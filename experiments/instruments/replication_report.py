"""The replications' report: agents' effect sizes against people's, across the experiments and in each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from experiments.instruments.replication_designs import Design
from experiments.observations import RunData
from experiments.reports.values import Cell, IntervalChart, PointChart, Section, Series, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, figure_and_interval
from simulacra_site.stats.effects import Effect, difference
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import SIGNIFICANT, Estimate
from simulacra_site.text import counted

POWER, SMALL_EFFECT = 0.8, 0.3
_Z = NormalDist().inv_cdf
PEOPLE = {"1": "People", "2": "People, wave 2"}
ADAPTED = (
    "These are adaptations. The vignettes and questions are model-written from the summaries in Park et al. (2024), "
    "and are not the original materials. A positive d is in the direction that the original study reported."
)


@dataclass(frozen=True)
class Result:
    """One experiment, for the agents under one method or for people in one wave."""

    design: Design
    who: str
    is_people: bool
    outcomes: Mapping[str, Sequence[float]]
    effect: Effect

    @property
    def size(self) -> int:
        return sum(len(self.outcomes.get(arm, ())) for arm in self.design.arms)

    @property
    def verdict(self) -> str:
        if self.effect.p is None or self.effect.d is None:
            return "not tested"
        return "no" if self.effect.p >= SIGNIFICANT else "yes" if self.effect.d > 0 else "reversed"

    def trials(self, arm: str = "") -> dict[str, str] | None:
        return None if self.is_people else {"condition": self.who, "tag": f"{self.design.name} {arm}".strip()}


def replication_sections(data: RunData, designs: Sequence[Design]) -> list[Section]:
    results = {each.name: list(_results(data, each)) for each in designs}
    everything = [each for own in results.values() for each in own]
    studies = [_study(own) for own in results.values()]
    first, *rest = studies if len(designs) == 1 else [_overview(everything), *_against_people(everything), *studies]
    notes, warnings = (
        [*first.notes, *_about_people(data), ADAPTED],
        [*first.warnings, *_warnings(data), *_on_power(everything)],
    )
    lead = Section(first.title, first.sentence, first.charts, first.tables, warnings, notes)
    return [lead, *rest, _published(designs)]


def _results(data: RunData, design: Design) -> Iterator[Result]:
    for wave, by_arm in data.human_sample.get("outcomes", {}).items():
        if any(arm in by_arm for arm in design.arms):
            yield Result(design, PEOPLE[wave], True, by_arm, design.effect(by_arm))
    for label, observations in data.by_condition.items():
        answered = (each for each in observations if each.answered and each.item.data["study"] == design.name)
        outcomes: dict[str, list[float]] = defaultdict(list)
        for own in grouped(answered, lambda each: each.item.subject).values():
            arm, sittings = own[0].item.data["arm"], sorted(grouped(own, lambda each: each.repetition).items())
            outcome = design.outcome(arm, [{each.item.key: each.answer for each in given} for _, given in sittings])
            outcomes[arm] += [] if outcome is None else [outcome]
        yield Result(design, label, False, outcomes, design.effect(outcomes))


def _by_who(results: Sequence[Result]) -> dict[str, list[Result]]:
    return grouped(sorted(results, key=lambda each: not each.is_people), lambda each: each.who)


def _chart(key: str, title: str, dots: Sequence[Dot]) -> IntervalChart:
    reach = math.ceil(max((abs(dot.value or 0) for dot in dots), default=0) + 0.5)
    return IntervalChart(key, title, dots, -reach, reach)


def _overview(results: Sequence[Result]) -> Section:
    parts = []
    for who, own in _by_who(results).items():
        tested = [each for each in own if each.verdict != "not tested"]
        subject = who if own[0].is_people else f"Agents under {who}"
        if not tested:
            parts.append(f"{subject}: no experiment could be tested.")
        elif who != PEOPLE["2"]:
            untested = f"; {len(own) - len(tested)} could not be tested" * (len(tested) < len(own))
            parts.append(f"{subject} replicated {sum(e.verdict == 'yes' for e in own)} of {len(tested)}{untested}.")
    shown = [each for each in results if each.who != PEOPLE["2"]]
    dots = [Dot(f"{each.design.title}: {each.who}", each.effect.d, each.effect.ci95) for each in shown]
    note = "Replicated means p < 0.05, two-sided and uncorrected, in the predicted direction."
    return Section("Results", " ".join(parts), [_chart("effects", "Effect sizes, as Cohen's d.", dots)], notes=[note])


def _against_people(results: Sequence[Result]) -> list[Section]:
    # It imports SciPy, which few pages need.
    from simulacra_site.stats.correlation import pearson

    others = _by_who(results)
    people = {each.design.name: each for each in others.pop(PEOPLE["1"], [])}
    if not people:
        return []
    pairs = {who: [(people[e.design.name], e) for e in own if e.design.name in people] for who, own in others.items()}
    points = {
        who: [(a.effect.d, b.effect.d) for a, b in own if a.effect.d is not None and b.effect.d is not None]
        for who, own in pairs.items()
    }
    correlations = {who: pearson(own) for who, own in points.items()}
    retest = correlations[PEOPLE["2"]].value if PEOPLE["2"] in correlations else None
    rows = [
        [
            *(Cell(who), Cell(each.n), Cell(each.value, 2), Cell(each.ci95, 2)),
            Cell(each.value / retest if retest and retest > 0 and each.value is not None else None, 2),
            Cell(fmean(theirs - ours for ours, theirs in points[who]) if points[who] else None, 2),
            Cell(sum(a.verdict == b.verdict != "not tested" for a, b in pairs[who])),
        ]
        for who, each in correlations.items()
    ]
    columns = ["Who", "Experiments", "r with people", "95% interval", "r over people’s own", "Mean excess in d"]
    caption = "Pearson's r between effect sizes, against people's first wave. Their own r is between their two waves."
    ends = [value for own in points.values() for point in own for value in point]
    series = [Series(who, own) for who, own in points.items() if own]
    diagonal = [each.effect.d for each in people.values() if each.effect.d is not None]
    series.append(Series("The same as people’s", [(each, each) for each in diagonal], reference=True))
    title = "Each point is an experiment."
    charts = [PointChart("against-people", title, "People’s d", "Agents’ d", series)] if ends else []
    notes = ["So few points give a wide interval, and one large effect can make r high by itself."]
    notes += [f"{who}: {each.reason}" for who, each in correlations.items() if each.reason]
    sentence = " ".join(_correlated(who, each) for who, each in correlations.items() if who != PEOPLE["2"])
    table = Table("against-people", caption, [*columns, "Same verdict"], rows)
    return [Section("Agents against people", sentence, charts, [table], notes=notes)]


def _correlated(who: str, r: Estimate) -> str:
    if r.value is None:
        return f"Under {who}, the correlation with people's effect sizes is undefined."
    return f"Under {who}, {r.n} effect sizes correlate with people's at r = {figure_and_interval(r.value, r.ci95, 2)}."


def _study(results: Sequence[Result]) -> Section:
    design = results[0].design
    people = next((each.effect for each in results if each.who == PEOPLE["1"]), None)
    tests, arms = [], []
    for each in results:
        effect, gap = each.effect, difference(each.effect, people) if people and not each.is_people else None
        against = [Cell(gap.value, 2), Cell(gap.ci95, 2)] if gap else [Cell(""), Cell("")]
        tests.append(
            [
                *(Cell(each.who), Cell(each.size), Cell(effect.d, 2, each.trials()), Cell(effect.ci95, 2)),
                *(Cell(effect.test.replace("= -", "= −") or "none"), Cell(effect.p, is_p=True), Cell(each.verdict)),
                *against * bool(people),
            ]
        )
        cells = [Cell(each.who)]
        for arm in design.arms:
            own = each.outcomes.get(arm, ())
            cells += [Cell(fmean(own) if own else None, 2, each.trials(arm)), Cell(len(own))]
        arms.append(cells)
    columns = ["Who", "Subjects", "d", "95% interval", "Test", "p", "Replicated"]
    columns += ["d minus people’s", "Its 95% interval"] * bool(people)
    headings = ["Who", *(name for arm in design.arms for name in (arm, f"Subjects, {arm}"))]
    remarks = defaultdict(list)
    for each in results:
        remarks[each.effect.remark].append(each.who)
    dots = [Dot(each.who, each.effect.d, each.effect.ci95) for each in results]
    return Section(
        f"{design.title}, adapted",
        " ".join(_finding(each) for each in results if each.who != PEOPLE["2"]),
        [_chart(design.name, "The effect, as Cohen's d.", dots)] if any(dot.value is not None for dot in dots) else [],
        [
            Table(design.name, f"The prediction: {design.hypothesis}", columns, tests),
            Table(f"{design.name}-arms", f"{design.measure}, in each arm.", headings, arms),
        ],
        notes=[f"{', '.join(who)}: {remark}" for remark, who in remarks.items() if remark],
    )


def _finding(result: Result) -> str:
    who = "People" if result.is_people else f"Agents under {result.who}"
    if result.verdict == "not tested":
        return f"{who} could not be tested."
    found = {"yes": "showed the effect", "no": "showed no clear effect", "reversed": "showed the opposite effect"}
    return f"{who} {found[result.verdict]} (d = {figure(result.effect.d, 2)})."


def _about_people(data: RunData) -> list[str]:
    if not data.human_sample.get("outcomes"):
        return [
            "No participant's answers are stored for comparison. Ask for them in a survey, or import them; this "
            "report then shows people's effects too."
        ]
    whose = (
        "those whose agents are in this run" if data.human_sample["are_the_agents_people"] else "the whole project's"
    )
    return [
        f"The people are {whose}, with the answers stored by now. The interval of a difference from people's d takes "
        "the two samples as independent, which makes it too wide if agents resemble their people."
    ]


def _on_power(results: Sequence[Result]) -> Iterator[str]:
    """By the normal approximation, which flatters small samples."""
    if size := min((each.size for each in results if each.verdict == "no" and each.who != PEOPLE["2"]), default=0):
        found = 2 * (_Z(1 - SIGNIFICANT / 2) + _Z(POWER)) / math.sqrt(size)
        if found > SMALL_EFFECT:
            yield (
                f"With {counted(size, 'subject')}, a test reaches {POWER:.0%} power only if d is "
                f"at least about {found:.1f}. Finding none does not show that there is none."
            )


def _warnings(data: RunData) -> Iterator[str]:
    if count := data.human_sample.get("in_another_arm"):
        yield (
            f"For {counted(count, 'person', 'people')}, answers stored since the launch are in another arm than their "
            "agent's. A new run puts each agent in its person's arm."
        )
    if count := data.human_sample.get("set_aside"):
        yield f"Left out: {counted(count, 'answer')} that people gave to other wording, or in two arms of one wave."


def _published(designs: Sequence[Design]) -> Section:
    groups = list(designs[0].published.effects)
    rows = [
        [
            Cell(each.title),
            *(Cell(each.published.effects[who], 2) for who in groups),
            Cell("all" if each.published.significant == groups else ", ".join(each.published.significant)),
        ]
        for each in designs
    ]
    caption = "Cohen's d in Table 1 of Park et al. (2024, arXiv 2411.10109v1): 1,052 people, and GPT-4o agents of them."
    note = (
        "Their materials and model differ from these, and we could not confirm how the paper turned χ² and F into d, "
        "so compare directions and not sizes."
    )
    columns = ["Experiment", *map(str.capitalize, groups), "Significant for"]
    return Section("As published", tables=[Table("published", caption, columns, rows)], notes=[note])
