"""A report's table as a file: unrounded in CSV and XLSX, and as the page shows it in LaTeX and Markdown."""

import re
from typing import Any

from experiments.reports.values import Table
from simulacra_site.tables.writer import write_csv, write_xlsx
from simulacra_site.text import one_line, printable

_LATEX = str.maketrans(
    {
        **{each: "\\" + each for each in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        "τ": r"$\tau$",
    }
)


def as_data(table: Table) -> tuple[list[str], list[list[object]]]:
    """A header with no name twice, and rows with one value to a cell. Undefined is empty."""
    columns: list[tuple[str, list[object]]] = []
    for at, name in enumerate(table.columns):
        if at and table.columns.count(name) > 1:
            name = f"{table.columns[at - 1]}, {name}"
        columns += _data_columns(name, [None if row[at].value == "" else row[at].value for row in table.rows], at == 0)
    return [name for name, _ in columns], [list(row) for row in zip(*(values for _, values in columns), strict=True)]


def _data_columns(name: str, values: list[Any], is_heading: bool) -> list[tuple[str, list[object]]]:
    """An interval takes two. Words among figures, such as "about 24", take their own, or all would be read as text."""
    words = [each if isinstance(each, str) else None for each in values]
    figures = [None if isinstance(each, str) else each for each in values]
    if is_heading or all(each is None for each in figures):
        return [(name, values)]
    columns: list[tuple[str, list[Any]]] = [(name, figures)]
    if any(isinstance(each, tuple) for each in figures):
        pairs = [each if isinstance(each, tuple) else (each, None) for each in figures]
        columns = [(f"{name}, low", [low for low, _ in pairs]), (f"{name}, high", [high for _, high in pairs])]
    return [*columns, (f"{name}, in words", words)] if any(words) else columns


def as_csv(table: Table) -> bytes:
    return write_csv(*as_data(table))


def as_xlsx(table: Table) -> bytes:
    return write_xlsx(*as_data(table), sheet=table.key)


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&#])", r"\\\1", _one_line(text))


def as_latex(table: Table, *, title: str = "") -> str:
    def line(texts: list[str]) -> str:
        return "    " + " & ".join(map(latex_text, texts)) + r" \\"

    alignment = "".join("r" if is_number else "l" for is_number in table.numeric_columns)
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage{adjustbox}.",
        r"\begin{table}[htbp]",
        r"  \centering",
        rf"  \caption{{{latex_text(_caption(table, title))}}}",
        rf"  \label{{tab:{re.sub(r'[^A-Za-z0-9-]', '-', table.key)}}}",
        r"  \begin{adjustbox}{max width=\linewidth}",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        line(list(table.columns)),
        r"    \midrule",
        *(line([cell.text for cell in row]) for row in table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"  \end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_markdown(table: Table, *, title: str = "") -> str:
    def line(texts: list[str]) -> str:
        return f"| {' | '.join(texts)} |"

    lines = [
        line([markdown_text(column) for column in table.columns]),
        line(["--:" if is_number else ":--" for is_number in table.numeric_columns]),
        *(line([markdown_text(cell.text) for cell in row]) for row in table.rows),
        "",
        markdown_text(_caption(table, title)),
    ]
    return "\n".join(lines).rstrip() + "\n"


def _caption(table: Table, title: str) -> str:
    return f"{title.rstrip('.')}. {table.caption}" if title else table.caption


def _one_line(text: str) -> str:
    return one_line(printable(text))
