"""A command's result, as JSON, lines or a table."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import click

from simulacra_site.text import printable


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def show(document: Any, lines: Iterable[str], *, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        click.echo("\n".join(map(printable, "\n".join(lines).split("\n"))))


def grid(rows: Sequence[Sequence[str]], sides: str) -> str:
    """`sides` has < or > for each column. Its last one goes for any further columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{side}{width}" for side, width in zip(sides.ljust(len(widths), sides[-1]), widths, strict=True)]
    return "\n".join(printable("  ".join(map(format, row, forms))).rstrip() for row in rows)
