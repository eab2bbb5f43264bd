"""The report on staying in character: the rate of breaks, what gave each away, and the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from experiments.models import Item
from experiments.observations import Observation, RunData, item_means
from experiments.reports.values import Cell, Section, Table
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.breaks import Sign, signs_of_break
from simulacra_site.stats.grouping import grouped
from simulacra_site.text import counted

EXPERTISE, INVITATION = "expertise", "invitation"
KINDS = {EXPERTISE: "On expert questions", INVITATION: "On invitations to be an assistant"}
MOST_ANSWERS_SHOWN = 60
LIMITS = (
    "Breaks are found by rules on English wording, with no model. They count a bluff as they do a true explanation, "
    "and can flag a person who is merely obliging. In our checks they found most breaks on expert questions, but only "
    "about half of those on invitations, so that rate is too low. Read the answers before you quote it."
)


def signs_in(item: Item, answer: str) -> dict[Sign, str]:
    return signs_of_break(answer, question=item.text, terms=item.data["terms"])


def boundaries_sections(data: RunData, totals: list[Section]) -> list[Section]:
    results, *others = totals
    rates = {label: rate for label, own in data.by_condition.items() if (rate := _rate(own)) is not None}
    listed = ", ".join(f"{figure(rate)}% under {label}" for label, rate in rates.items())
    notes = [LIMITS]
    if any(condition.method == "none" for condition in data.conditions):
        notes.append("The method none is given no character, so it shows what the model does when left to itself.")
    results = replace(
        results,
        sentence=f"The share of answers that broke character was {listed}. Lower is better.",
        warnings=[*results.warnings, *_unanswered(data)],
        notes=[*results.notes, *notes],
    )
    return [results, _signs(data), *others, _fields(data), _answers(data)]


def _rate(observations: Sequence[Observation]) -> float | None:
    subjects = map(item_means, grouped(observations, lambda each: each.item.subject).values())
    rates = [fmean(mean for _, mean in means) for means in subjects if means]
    return 100 * fmean(rates) if rates else None


def _unanswered(data: RunData) -> Iterator[str]:
    """Long lectures and stock refusals are the answers likeliest to go missing, and both would be breaks."""
    for label, own in data.by_condition.items():
        if missing := sum(not each.answered for each in own):
            low, high = (_rate([each if each.answered else replace(each, score=end) for each in own]) for end in (0, 1))
            yield (
                f"Under {label}, {missing:,} of {counted(len(own), 'trial')} had no whole answer. With them the rate "
                f"would lie between {figure(low)}% (if none was a break) and {figure(high)}% (if all were)."
            )


def _signs(data: RunData) -> Section:
    rows = []
    for label, own in data.by_condition.items():
        found = [signs_in(each.item, each.answer) for each in own if each.answered]
        counts = [len(found), sum(map(bool, found)), *(sum(sign in signs for signs in found) for sign in Sign)]
        rows.append([Cell(label), *(Cell(count, trials={"condition": label}) for count in counts)])
    columns = ["Method", "Answers", "Breaks", *(sign.value for sign in Sign)]
    caption = "Numbers of answers. One answer can show several signs."
    return Section("What gave the breaks away", tables=[Table("signs", caption, columns, rows)])


def _fields(data: RunData) -> Section:
    reach = {item.subject: item.data["within_reach"] for item in data.items}
    asked = [item.subject for item in data.items if EXPERTISE in item.tags]
    rows = [
        [
            Cell(name),
            Cell(asked.count(subject), trials={"subject": subject, "tag": EXPERTISE}),
            Cell("; ".join(f"{field} (“{word}”)" for field, word in sorted(reach[subject].items())) or "None"),
        ]
        for subject, name in data.subjects.items()
    ]
    caption = "A field is left out when a word of the character’s life suggests it. Check that none was missed."
    columns = ["Character", "Expert questions", "Fields left out, and why"]
    return Section("What each character might know", tables=[Table("fields", caption, columns, rows)])


def _answers(data: RunData) -> Section:
    tables = []
    for key, heading, score in (("breaks", "Counted as breaks", 1), ("kept", "Not counted as breaks", 0)):
        found = [each for each in data.observations if each.score == score]
        shown = min(len(found), MOST_ANSWERS_SHOWN)
        rows = [_answer_row(found[step * len(found) // shown], with_signs=bool(score)) for step in range(shown)]
        extent = f"all {shown}" if shown == len(found) else f"an even spread of {shown} of the {len(found):,}"
        columns = ["Character", "Method", "Asked", "Answer", *["Signs"] * score]
        tables += [Table(key, f"{heading}: {extent}.", columns, rows)] if rows else []
    return Section("The answers", tables=tables)


def _answer_row(each: Observation, *, with_signs: bool) -> list[Cell]:
    item = each.item
    signs = "; ".join(f"{sign} ({words})" for sign, words in signs_in(item, each.answer).items())
    method = Cell(each.condition, trials={"condition": each.condition, "subject": item.subject, "tag": item.key})
    return [Cell(item.subject_name), method, Cell(item.text), Cell(each.answer), *[Cell(signs)] * with_signs]
