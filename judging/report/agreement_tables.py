"""An `Agreement` as a sentence, a plot and tables: the same for a study's task and for an uploaded file."""

from collections.abc import Mapping
from dataclasses import replace

from experiments.reports.values import Cell, IntervalChart, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure_and_interval
from simulacra_site.stats.agreement import Agreement, Design, Icc, Pair

Behind = Mapping[str, object] | None
SHOWN_FORMS = ("ICC(A,k)", "ICC(A,1)", "ICC(C,k)")


def icc_in_words(icc: Icc) -> str:
    return figure_and_interval(icc.value, icc.ci95, 3)


def headline_sentence(found: Agreement) -> str:
    form = found.headline.form.replace(", crossed", " from the crossed")
    return f"{form} is {icc_in_words(found.headline)}. {found.headline.reason}".strip()


def agreement_notes(found: Agreement) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for icc in found.icc.values():
        if icc.reason and icc.reason != found.headline.reason:
            reasons.setdefault(icc.reason, []).append(icc.form)
    average = found.pair_average.get("ICC(A,k)")
    notes = [
        found.explanation,
        *found.notes,
        *found.left_out,
        *(f"{', '.join(forms)}: {reason}" for reason, forms in reasons.items()),
        found.alpha.reason,
        *(f"An undefined kappa: {pair.reason}" for pair in found.pairs if pair.reason),
        average.reason if average else "",
        *(each.reason for each in found.raters_needed),
    ]
    return [note for note in dict.fromkeys(notes) if note and note != found.headline.reason]


def _named_forms(found: Agreement) -> list[Icc]:
    """The headline first. It is listed apart unless it is simply one of the six."""
    own = [found.headline, found.single]
    if found.unnested:
        classical = [replace(found.unnested, form=f"{found.unnested.form}, items as independent")]
        own = [replace(icc, form=f"{icc.form}, items within characters") for icc in own]
        own += classical if found.design is Design.PANELS else []
    return [*(icc for icc in own if icc.form not in found.icc), *found.icc.values()]


def forms_chart(found: Agreement, key: str) -> IntervalChart:
    forms = [icc for icc in _named_forms(found) if icc.value is not None]
    dots = [Dot(icc.form, icc.value, icc.ci95) for icc in forms]
    low = -1 if any(end < 0 for dot in dots for end in dot.interval or (dot.value or 0,)) else 0
    return IntervalChart(key, "Intraclass correlations: 1 is perfect agreement, and 0 is none.", dots, low, 1)


def forms_table(found: Agreement, key: str, behind: Behind = None) -> Table:
    def row(icc: Icc) -> list[Cell]:
        own = behind if icc.value is not None else None
        tested = icc.df1 is not None
        return [
            Cell(icc.form),
            Cell(icc.value, 3, own),
            Cell(icc.ci95, 3, own),
            *([Cell(icc.f, 2, own), Cell(icc.df1, 0, own), Cell(icc.df2, 0, own)] if tested else [Cell("")] * 3),
            Cell(icc.p, trials=own, is_p=True) if tested else Cell(""),
            *(Cell(count or "", trials=own) for count in (icc.targets, icc.raters)),
        ]

    return Table(
        key,
        "The forms of McGraw and Wong. A is absolute agreement, C consistency and 1 one-way; k is for the mean of the "
        "raters, and 1 for a single rater.",
        ["Form", "ICC", "95% interval", "F", "df1", "df2", "p", "Targets", "Raters"],
        [row(icc) for icc in _named_forms(found)],
    )


def other_figures_table(found: Agreement, key: str, behind: Behind = None) -> Table:
    figures: list[tuple[str, float | None]] = [
        (f"Krippendorff’s alpha, {level}", getattr(found.alpha, level)) for level in ("ordinal", "interval", "nominal")
    ]
    figures += [
        (f"The paper’s method: the mean over pairs of {form}", found.pair_average[form].value)
        for form in SHOWN_FORMS
        if found.pair_average
    ]
    figures += [(f"Raters needed for an ICC of {each.wanted:g}", each.raters) for each in found.raters_needed]
    rows = [[Cell(name), Cell(value, 3, None if value is None else behind)] for name, value in figures]
    return Table(key, "Other figures. The raters needed are by Spearman-Brown.", ["Figure", "Value"], rows)


def pairs_table(found: Agreement, key: str, behind: Behind = None) -> Table:
    def row(pair: Pair) -> list[Cell]:
        own = None if behind is None else {**behind, "pair": [pair.first, pair.second]}
        cells = [
            Cell(f"{pair.first} and {pair.second}"),
            Cell(pair.targets, trials=own),
            Cell(100 * pair.exact, 1, own),
            *(Cell(kappa, 3, own) for kappa in (pair.kappa, pair.kappa_linear, pair.kappa_quadratic)),
        ]
        if pair.icc:
            mean, single, consistency = (pair.icc[form] for form in SHOWN_FORMS)
            cells += [Cell(value, 3, own) for value in (mean.value, mean.ci95, single.value, consistency.value)]
        return cells

    columns = ["Pair", "Targets", "Exact agreement, %", "Kappa", "Kappa, linear", "Kappa, quadratic"]
    caption = "Each pair of raters, on the targets that they share."
    if found.pair_average:
        columns += ["ICC(A,k)", "95% interval", "ICC(A,1)", "ICC(C,k)"]
        caption += " A pair’s interval takes its targets to be independent."
    return Table(key, caption, columns, [row(pair) for pair in found.pairs])
