"""Whether observers could tell where an answer came from."""

from collections.abc import Sequence

from experiments.reports.values import Cell, IntervalChart, Section, Table
from judging.report.data import GUESS, Rating, StudyData
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, figure_and_interval
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import SIGNIFICANT
from simulacra_site.text import counted


def is_right(data: StudyData, guess: Rating) -> bool:
    source = next(method.description for method in data.methods if method.label == guess.method)
    return guess.score is not None and data.options[GUESS][guess.score - 1] == source


def guesses_section(data: StudyData, guesses: Sequence[Rating]) -> Section:
    """Each answer's source was drawn afresh and evenly, so for observers who cannot tell, hits are exactly binomial."""
    from scipy.stats import binomtest

    chance = 1 / len(data.options[GUESS])

    def row(name: str, own: Sequence[Rating], **behind: str) -> list[Cell]:
        hits = sum(is_right(data, each) for each in own)
        low, high = binomtest(hits, len(own)).proportion_ci()
        p = float(binomtest(hits, len(own), chance, alternative="greater").pvalue)
        trials = {"task": GUESS, **behind}
        figures = (len(own), hits, 100 * hits / len(own), (100 * float(low), 100 * float(high)))
        return [Cell(name), *(Cell(value, 1, trials) for value in figures), Cell(p, trials=trials, is_p=True)]

    by_judge = grouped(guesses, lambda each: each.judge)
    rows = [row("All observers", guesses)]
    rows += [row(each.name, by_judge[each.name], judge=each.name) for each in data.judges if each.name in by_judge]
    hits, rate, limits, p = (cell.value for cell in rows[0][2:])
    assert isinstance(rate, float) and isinstance(limits, tuple) and isinstance(p, float)
    verdict = (
        "That is more than chance explains, so the answers gave their method away to some extent."
        if p < SIGNIFICANT
        else "Chance could explain that, though the true rate may lie anywhere in the interval."
    )
    sentence = (
        f"Observers named the source of an answer in {hits} of {counted(len(guesses), 'guess', 'guesses')}: "
        f"{figure_and_interval(rate, limits, unit='%')}, where chance is {figure(100 * chance)}%. {verdict}"
    )
    dots = [Dot("All observers", rate, limits), Dot("Chance", 100 * chance, reference=True)]
    table = Table(
        "guesses",
        "Clopper-Pearson intervals, which speak for these observers only, and a one-sided exact test against chance.",
        ["Observer", "Guesses", "Right", "Right, %", "95% interval", "p"],
        rows,
    )
    return Section("Did the blinding hold?", sentence, [IntervalChart("hit-rate", "Right guesses, %.", dots)], [table])
