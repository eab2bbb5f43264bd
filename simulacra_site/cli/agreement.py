"""`simulacra agreement`: the statistics of any ratings table. Needs no services."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from simulacra_site.cli.options import NumberRange
from simulacra_site.cli.printing import grid, print_json
from simulacra_site.errors import UserError
from simulacra_site.text import counted, rounded

if TYPE_CHECKING:
    from simulacra_site.stats.agreement import Agreement, Icc, Pair

_PAIRS_SHOWN = 30


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document, unrounded.")
@click.option(
    "--layout",
    type=click.Choice(["wide", "long", "transposed"]),
    help="A row is one target (wide), one rating (long) or one rater (transposed).",
)
@click.option("--target", multiple=True, metavar="COLUMN", help="A column that names the targets; may be repeated.")
@click.option("--no-target", is_flag=True, help="No column names the targets.")
@click.option("--rater", multiple=True, metavar="COLUMN", help="Long: the rater column. Wide: repeat for each rater.")
@click.option("--rating", metavar="COLUMN", help="The column of ratings in a long table.")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet to read.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 could be either.")
@click.option("--missing", multiple=True, metavar="TEXT", help="A cell that means no rating; may be repeated.")
@click.option(
    "--wanted",
    multiple=True,
    type=NumberRange(0, 1, min_open=True, max_open=True),
    default=(0.7, 0.8, 0.9),
    metavar="ICC",
    help="Say how many raters would reach this ICC; may be repeated.",
)
def agreement(
    file: BinaryIO, as_json: bool, target: Sequence[str], no_target: bool, wanted: Sequence[float], **options: Any
) -> None:
    """ICC and alpha of a ratings table (CSV, TSV or XLSX), wide or long.

    The layout is recognised from the file; the options are for when it is ambiguous.
    """
    from simulacra_site.tables.limits import MOST_BYTES
    from simulacra_site.tables.ratings import read_ratings

    if target and no_target:
        raise UserError("--target and --no-target contradict each other. Give one of them.")
    data = file.read(MOST_BYTES + 1)
    table = read_ratings(
        data, getattr(file, "name", "The input"), target=() if no_target else target or None, **options
    )

    from simulacra_site.stats import agreement as stats

    result = stats.agreement(
        (stats.Rating(each.target, each.rater, each.value) for each in table.records), wanted=wanted
    )
    if as_json:
        document = {**result.as_json(), "file": {"layout": table.layout, "notes": table.notes}}
        print_json(document)
    else:
        click.echo("\n\n".join(filter(None, _sections(result, table.notes))))


def _sections(result: "Agreement", reading: Sequence[str]) -> Iterator[str]:
    headline = result.headline
    interval = f", 95% interval {_interval(headline)}" if headline.ci95 else ""
    yield _sentences(
        f"{headline.form}: {_figure(headline.value)}{interval}", headline.reason, result.explanation, *result.notes
    )
    counts = counted(result.targets, "target"), counted(result.raters, "rater"), counted(result.ratings, "rating")
    yield _sentences(", ".join(counts) + ".", *reading, *result.left_out)

    forms = list(result.icc.values())
    if any(icc.value is not None for icc in forms):
        yield grid([["Form", "ICC", "95% interval", "F", "df", "p", "Targets"], *map(_form_row, forms)], "<>")
        reasons = {icc.reason: [each.form for each in forms if each.reason == icc.reason] for icc in forms}
        yield _sentences(*(f"{', '.join(names)}: {reason}" for reason, names in reasons.items() if reason))

    levels = ", ".join(
        f"{level} {_figure(getattr(result.alpha, level))}" for level in ("nominal", "ordinal", "interval")
    )
    yield _sentences(f"Krippendorff's alpha: {levels}.", result.alpha.reason)
    yield from _pair_sections(result)
    if needed := [f"{each.raters:,} for {each.wanted:g}" for each in result.raters_needed if each.raters]:
        yield f"Raters needed for their mean to reach an ICC: {', '.join(needed)}."


def _pair_sections(result: "Agreement") -> Iterator[str]:
    if not result.pairs:
        return
    shown = result.pairs[:_PAIRS_SHOWN]
    header = ["Pair", "Targets", "Exact", "Kappa", "Linear", "Quadratic"]
    header += ["ICC(A,k)", "95% interval"] if result.pair_average else []
    yield grid([header, *map(_pair_row, shown)], "<>")
    more = len(result.pairs) - len(shown)
    average = result.pair_average.get("ICC(A,k)")
    yield _sentences(
        f"{counted(more, 'more pair')} in --json." if more else "",
        *(f"Undefined kappa: {pair.reason}" for pair in shown if pair.reason),
        f"Average ICC(A,k) of the pairs: {_figure(average.value)}. {average.reason}" if average else "",
    )


def _form_row(icc: "Icc") -> list[str]:
    p = "-" if icc.p is None else "<0.001" if icc.p < 0.001 else rounded(icc.p, 3)
    f, df = "-" if icc.f is None else rounded(icc.f, 2), "-" if icc.df1 is None else f"{icc.df1}, {icc.df2}"
    return [icc.form, _figure(icc.value), _interval(icc), f, df, p, str(icc.targets or "-")]


def _pair_row(pair: "Pair") -> list[str]:
    kappas = map(_figure, (pair.kappa, pair.kappa_linear, pair.kappa_quadratic))
    icc = [_figure(pair.icc["ICC(A,k)"].value), _interval(pair.icc["ICC(A,k)"])] if pair.icc else []
    return [f"{pair.first}, {pair.second}", str(pair.targets), f"{rounded(100 * pair.exact, 1)}%", *kappas, *icc]


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{float(rounded(value, 3)):z.3f}"


def _interval(icc: "Icc") -> str:
    return "undefined" if icc.ci95 is None else " to ".join(map(_figure, icc.ci95))


def _sentences(*sentences: str) -> str:
    return "\n".join(textwrap.fill(each, 100, subsequent_indent="  ") for each in dict.fromkeys(sentences) if each)
