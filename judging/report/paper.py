"""A methods paragraph and a results table, ready for a paper."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from experiments.reports.table_files import as_latex, as_markdown, latex_text, markdown_text
from experiments.reports.values import Cell, Table
from judging.report.agreement_tables import icc_in_words
from judging.report.data import FIT, SIMILARITY, TASKS, Counting, StudyData
from judging.report.method_scores import FINAL, Results
from judging.report.score_sections import differences_sentence
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.agreement import Agreement, Design
from simulacra_site.stats.intervals import Estimate
from simulacra_site.text import and_listed, counted

_FORMS = {
    Design.SAME_RATERS: "ICC(A,k) of McGraw and Wong (1996)",
    Design.PANELS: "ICC(A,k) from a crossed item × judge model",
    Design.ONE_WAY: "ICC(1,k) of McGraw and Wong (1996)",
}
_EXTRAS = {"check": "attention check", "repeat": "hidden repeat"}


@dataclass(frozen=True)
class Paper:
    """`results` and `table` are empty until the study is unblinded."""

    methods: str
    results: str
    table: Table | None
    disclosures: Sequence[str]

    @property
    def markdown(self) -> str:
        parts = ["## Method", markdown_text(self.methods)]
        if self.table:
            parts += ["## Results", markdown_text(self.results), as_markdown(self.table).strip()]
        if self.disclosures:
            parts += ["## Disclosures", "\n".join(f"- {markdown_text(each)}" for each in self.disclosures)]
        return "\n\n".join(filter(None, parts)) + "\n"

    @property
    def latex(self) -> str:
        parts = [r"\paragraph{Method.} " + latex_text(self.methods)]
        if self.table:
            parts += [r"\paragraph{Results.} " + latex_text(self.results), as_latex(self.table).strip()]
        if self.disclosures:
            parts.append(r"\paragraph{Disclosures.} " + latex_text(" ".join(self.disclosures)))
        return "\n\n".join(parts).replace("×", r"$\times$") + "\n"


def paper_of(
    data: StudyData, counting: Counting, agreements: Mapping[str, Agreement], results: Results | None, blinding: str
) -> Paper:
    methods = " ".join(
        [*_design(data), *_judges(data, counting), *_analysis(data), *_agreement(data, counting, agreements)]
    )
    if results is None:
        return Paper(methods, "", None, data.disclosures)
    found = [
        "The table gives each method’s scores.",
        differences_sentence(results.comparisons()) if len(results.methods) > 1 else "",
        blinding,
        "All of these ratings are model-labelled." if data.is_rehearsal else "",
    ]
    return Paper(methods, " ".join(filter(None, found)), _table(data, results), data.disclosures)


def _design(data: StudyData) -> Iterator[str]:
    design, models = data.design, {each.model for each in data.methods}
    shared = models.pop() if len(models) == 1 else ""
    names = [each.label if shared else f"{each.label} ({each.model or 'imported answers'})" for each in data.methods]
    complete = design.answers == design.characters * design.scenarios * len(names)
    yield (
        f"Following the observer report of Xie et al. (Human Simulacra), we evaluated {counted(len(names), 'method')}, "
        f"{and_listed(names)}{f', run on {shared}' if shared else ''}. Under each, simulacra of "
        f"{counted(design.characters, 'character')} answered {'' if complete else 'up to '}"
        f"{counted(design.scenarios, 'scenario')}, and {counted(design.answers, 'answer')} went to the judges."
    )


def _judges(data: StudyData, counting: Counting) -> Iterator[str]:
    design, working = data.design, {each.judge for each in data.ratings if each.task in TASKS and not each.set_aside}
    judges = [each for each in data.judges if not each.is_shadow and each.name in working]
    names = {each.name for each in judges}
    observers = sum(each.side == "observer" for each in judges)
    sides = f"{counted(observers, 'observer')} and {counted(len(judges) - observers, 'reader')}"
    if data.is_rehearsal:
        models = and_listed(sorted({each.model for each in data.judges}))
        yield f"This was a rehearsal: its {sides} were played by {models}, so every rating is model-labelled."
    else:
        yield f"Ratings came from {sides}."
    yield (
        f"Each character had one panel under every method, of {design.per_side} observers and {design.per_side} "
        f"readers, drawn with seed {design.seed}. Judges were not shown the method, the model or each other’s scores."
    )
    tested = design.pass_mark and not data.is_rehearsal
    test = f" and had to score at least {design.pass_mark}% on a test of them" if tested else ""
    yield (
        "Observers, who were shown no profile or life story, described each simulacrum’s personality from its "
        f"answers. Readers were given the profile and life story{test}, and wrote how the character would react to "
        f"each scenario. Readers then scored how well each statement fitted the character {_scale(data, FIT)}, and "
        f"observers how alike each reaction and each answer were {_scale(data, SIMILARITY)}."
    )
    # Counted, since the shares in the settings are rounded up for each seat, and so come out higher.
    extras = Counter(each.purpose for each in data.ratings if each.judge in names and not each.set_aside)
    if added := [counted(extras[purpose], name) for purpose, name in _EXTRAS.items() if extras[purpose]]:
        yield f"Between them, judges also answered {and_listed(added)}; no figure counts these."
    if excluded := sum(each.is_excluded for each in judges):
        how = {
            Counting.USUAL: "their scores are left out, and what they wrote is kept",
            Counting.ALL: "these figures include them all the same",
            Counting.STRICT: "their scores and what they wrote are left out",
        }
        yield f"We excluded {counted(excluded, 'judge')}; {how[counting]}."
    if any(each.is_shadow for each in data.judges):
        yield "Models scored beside the people; their ratings are model-labelled and count in none of these figures."


def _scale(data: StudyData, task: str) -> str:
    labels = data.options[task]
    return f"({len(labels)} points, from “{labels[0]}” to “{labels[-1]}”)"


def _analysis(data: StudyData) -> Iterator[str]:
    yield (
        "Each scale was mapped linearly to 0 to 50 and averaged within and then across judges; the final score is the "
        "sum of the two. The character is the unit of analysis, and intervals of scores are 95% t intervals."
    )
    if len(data.methods) > 1:
        yield "Methods were compared by paired differences, with a two-sided sign-flip test and Holm’s correction."


def _agreement(data: StudyData, counting: Counting, agreements: Mapping[str, Agreement]) -> Iterator[str]:
    times_rated = Counter((each.task, each.item) for each in data.counted(counting))
    for task, found in agreements.items():
        icc, name = found.headline, TASKS[task].lower()
        if icc.value is None:
            yield f"For {name}, the ICC is undefined. {icc.reason}"
        else:
            yield (
                f"For {name}, the {_FORMS[found.design]} was {icc_in_words(icc)} over {counted(icc.targets, 'item')} "
                f"and {icc.raters} judges, and Krippendorff’s ordinal alpha was {figure(found.alpha.ordinal, 3)}."
            )
            if alone := sum(times == 1 for (own, _), times in times_rated.items() if own == task):
                yield f"Both leave out {counted(alone, 'item')} with only one rating, which the scores include."
    if any(found.headline.ci95 for found in agreements.values()):
        yield (
            "Intervals of ICCs are modified large-sample intervals (Ting et al., 1990) from a variance-components "
            "model with items nested in characters, truncated at 0 where the ICC is positive."
        )


def _table(data: StudyData, results: Results) -> Table:
    def cell(estimate: Estimate) -> Cell:
        limits = f" [{figure(estimate.ci95[0])}, {figure(estimate.ci95[1])}]" if estimate.ci95 else ""
        return Cell(figure(estimate.value) + limits)

    rows = [
        [Cell(each.label), *(cell(each.estimate(part)) for part in (FIT, SIMILARITY, FINAL)), Cell(each.final.n)]
        for each in results.methods
    ]
    caption = "Observer report: means over characters, with 95% intervals in brackets."
    columns = ["Method", "Description matching (50)", "Response similarity (50)", "Final score (100)", "Characters"]
    return Table("observer-report", caption + (" Model-labelled." if data.is_rehearsal else ""), columns, rows)
