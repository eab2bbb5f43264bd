"""The Big Five report: prototypes against their targets, characters' traits, people, and reliability."""

from dataclasses import replace

from experiments.instruments import big_five_people, big_five_targets
from experiments.instruments.big_five_scores import HEADINGS, Design, Takers, over_subjects, takers_of
from experiments.library.built_in import BUILT_IN
from experiments.observations import RunData
from experiments.reports.values import Cell, PointChart, Section, Series, Table
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.profiles import percentile_rank
from simulacra_site.stats.scales import FEW_SITTINGS, LEAST_PERCENT_ANSWERED, cronbach_alpha
from simulacra_site.text import counted, percent
from simulation.methods.ocean import TRAITS

MOST_LINES = 12


def sections(data: RunData, totals: list[Section]) -> list[Section]:
    design = Design(data.run)
    takers = takers_of(data, design)
    prototypes = {label: own for label, own in takers.items() if own and own[0].target is not None}
    characters = {label: own for label, own in takers.items() if own and label not in prototypes}
    found = []
    if prototypes:
        found += big_five_targets.sections(design, prototypes)
        found += [each for each in totals if any(table.key == "differences" for table in each.tables)]
    if characters:
        found.append(_traits(design, characters))
    found += [big_five_people.section(design, prototypes, characters), _reliability(design, takers)]
    found[0] = replace(
        found[0],
        warnings=[*found[0].warnings, *_warnings(data, takers)],
        notes=[*found[0].notes, f"The items are those of {data.run.materials['inventory_title']}."],
    )
    return found


def _warnings(data: RunData, takers: Takers) -> list[str]:
    warnings = []
    if data.run.options["inventory"] == BUILT_IN:
        warnings.append(
            "A model wrote this inventory, and it is not validated on people. For research, import a published one."
        )
    for label, own in takers.items():
        sittings = sum(len(each.sittings) for each in own)
        if lost := sittings - sum(len(each.profiles) for each in own):
            warnings.append(
                f"Under {label}, {lost:,} of {counted(sittings, 'sitting')} had under {LEAST_PERCENT_ANSWERED}% of a "
                "trait's items answered. They have no score on it, and are left out where all five are needed."
            )
        answers = [each.answer for each in data.by_condition[label] if each.answered]
        usual = max(dict.fromkeys(answers), key=answers.count, default=None)
        if answers and (share := answers.count(usual) / len(answers)) >= 0.8:
            warnings.append(
                f"Under {label}, {percent(share)} of all answers were “{usual}”. "
                "The scores then say more about the scoring key than about a personality."
            )
    return warnings


def _traits(design: Design, characters: Takers) -> Section:
    everyone, people = [each for own in characters.values() for each in own], design.people
    means = {
        label: [over_subjects(each.trait(trait) for each in own) for trait in TRAITS]
        for label, own in characters.items()
    }
    if len(everyone) <= MOST_LINES:
        lines = {f"{each.name}, {each.condition}": [each.trait(trait) for trait in TRAITS] for each in everyone}
    else:
        lines = {f"{label}, mean": [each.value for each in estimates] for label, estimates in means.items()}
    series = [Series(label, list(enumerate(values))) for label, values in lines.items()]
    rows = [
        [Cell(each.name), Cell(each.condition), *(each.cell(each.trait(t), 2, t) for t in TRAITS)] for each in everyone
    ]
    tables = [
        Table("traits", "Trait scores from 0 to 1, as a mean over sittings.", ["Character", "Method", *HEADINGS], rows)
    ]
    if people is not None:
        series.append(Series("People's mean", list(enumerate(people.mean(axis=0).tolist())), reference=True))
        ranks = [
            [
                Cell(each.name),
                Cell(each.condition),
                *(
                    each.cell(
                        None if (score := each.trait(trait)) is None else percentile_rank(score, column), 0, trait
                    )
                    for trait, column in zip(TRAITS, people.T, strict=True)
                ),
            ]
            for each in everyone
        ]
        caption = f"Percentiles: the percentage of {len(people):,} people who score lower, with half of those who tie."
        tables.append(Table("percentiles", caption, ["Character", "Method", *HEADINGS], ranks))
    by_method = [
        [
            Cell(label),
            Cell(heading),
            Cell(each.value, 2, {"condition": label, "tag": trait}),
            Cell(each.ci95, 2),
            Cell(each.n),
        ]
        for label, estimates in means.items()
        for trait, heading, each in zip(TRAITS, HEADINGS, estimates, strict=True)
    ]
    caption = "Means over characters. The intervals are over characters, and are not clipped to the scale."
    tables.append(Table("trait-means", caption, ["Method", "Trait", "Mean", "95% interval", "Characters"], by_method))
    chart = PointChart(
        "traits",
        "Trait scores.",
        "Trait",
        "Score",
        series,
        joined=True,
        x_ticks=dict(enumerate(HEADINGS)),
        y_range=(0, 1),
    )
    sentences = [_extremes(label, [each.value for each in estimates]) for label, estimates in means.items()]
    note = "A character has no target vector, so it has no accuracy."
    return Section("The characters' traits", " ".join(sentences[:4]), [chart], tables, notes=[note])


def _extremes(label: str, means: list[float | None]) -> str:
    known = {trait: round(mean, 9) for trait, mean in zip(TRAITS, means, strict=True) if mean is not None}
    if not known:
        return f"Under {label}, too few items were answered to score a trait."
    high, low = max(known.values()), min(known.values())
    if high == low:
        return f"Under {label}, every trait that has a score averaged {figure(high, 2)}."
    highest, lowest = (" and ".join(trait for trait, mean in known.items() if mean == end) for end in (high, low))
    return (
        f"Under {label}, the characters averaged highest on {highest} ({figure(high, 2)}) "
        f"and lowest on {lowest} ({figure(low, 2)})."
    )


def _reliability(design: Design, takers: Takers) -> Section:
    rows, reasons, fewest = [], dict[str, None](), FEW_SITTINGS
    frozen = design.run.materials["people"]
    for label, own in takers.items():
        for place, trait in enumerate(TRAITS):
            answers = [sitting[trait] for each in own for sitting in each.sittings]
            alpha = cronbach_alpha(answers, independent=design.run.repeats == 1)
            reasons[alpha.reason] = None
            fewest = fewest if alpha.value is None else min(fewest, alpha.n)
            figures = [Cell(alpha.value, 2, {"condition": label, "tag": trait}), Cell(alpha.ci95, 2), Cell(alpha.n)]
            rows.append(
                [Cell(label), Cell(HEADINGS[place]), *figures, *([Cell(frozen["alpha"][place], 2)] if frozen else [])]
            )
    columns = ["Method", "Trait", "Alpha", "95% interval", "Sittings", *["People's alpha"] * bool(frozen)]
    caption = "Cronbach's alpha, over the sittings in which all of the trait's items were answered."
    warnings = [f"With fewer than {FEW_SITTINGS} sittings, alpha says little."] * (fewest < FEW_SITTINGS)
    return Section(
        "Reliability",
        tables=[Table("alpha", caption, columns, rows)],
        warnings=warnings,
        notes=list(filter(None, reasons)),
    )
