"""Read a table of ratings, wide or long, into one record per rating."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from simulacra_site.errors import UserError
from simulacra_site.tables.columns import Column, columns_of, is_summary, listed
from simulacra_site.tables.layouts import Choices, Layout, Plan, plan_for
from simulacra_site.tables.numbers import Mark, is_missing, is_number, read_numbers, readings, tidy
from simulacra_site.tables.reader import Row, Table, read_table, rows_named
from simulacra_site.text import counted

_WHOLE = re.compile(r"^(\d+)\.0$")
_MISSING_CODES = frozenset({99, 999, 9999, -9, -99, -999, -9999})


class Record(NamedTuple):
    target: str
    rater: str
    value: float | str
    row: int


@dataclass(frozen=True)
class RatingsTable:
    """`notes` say how the file was read and what was skipped; show them with the results."""

    layout: Layout
    records: tuple[Record, ...]
    notes: tuple[str, ...]


class _Cell(NamedTuple):
    target: str
    rater: str
    text: str
    row: int
    column: Column


def read_ratings(
    data: bytes,
    filename: str,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    layout: Layout | None = None,
    target: Sequence[str] | None = None,
    rater: Sequence[str] = (),
    rating: str | None = None,
    decimal: Mark | None = None,
    missing: Sequence[str] = (),
) -> RatingsTable:
    """Every option is recognised from the file when left out; where the file is ambiguous, the error names the one.

    `target` names the columns that identify a target, and is empty if none does. `rater` names the rater column of a
    long table, or each rater's column in a wide one. `missing` adds spellings of a missing rating.
    """
    table = _without_summaries(_with_header(read_table(data, filename, sheet=sheet), header))
    if not table.rows:
        raise UserError(f"{table.name} has a header and no ratings under it. Check that it is the right file.")
    columns = columns_of(table)
    plan = plan_for(table, columns, Choices(layout, None if target is None else tuple(target), tuple(rater), rating))
    cells = _without_missing(_cells(table, plan), missing)
    _refuse_respelled_raters(table, cells)
    values = _values(table, cells, decimal)
    if not missing:
        _refuse_missing_codes(table, cells, values)
    records, repeated = _records(table, cells, values)

    notes = [_description(plan), *table.notes]
    used = {column.index for column in (*plan.keys, *plan.values, *([plan.rater] if plan.rater else ()))}
    if unused := [column for column in columns if column.index not in used]:
        notes.append(f"Columns not used: {listed(unused)}.")
    if empty := len(table.rows) * len(plan.values) - len(records) - repeated:
        notes.append(f"{counted(empty, 'cell holds', 'cells hold')} no rating.")
    if repeated:
        notes.append(
            f"{counted(repeated, 'rating repeats', 'ratings repeat')} an earlier one exactly; each counts once."
        )
    return RatingsTable(plan.layout, records, tuple(notes))


def _with_header(table: Table, has_header: bool | None) -> Table:
    if has_header is None:
        has_header = _starts_with_names(table)
    if has_header:
        return table
    names = Row(0, ("",) * len(table.header.cells))
    note = f"Row {table.header.number} was read as ratings: the table has no header."
    return replace(table, header=names, rows=(table.header, *table.rows), notes=(*table.notes, note))


def _starts_with_names(table: Table) -> bool:
    columns = columns_of(table)
    first = columns[0]
    below = [column for column in columns if column.numeric]
    numbers = [column.name for column in below if is_number(column.name)]
    if not numbers:
        # Among labels, a header is a row whose cells do not come again below it.
        return sum(column.name in column.given for column in columns) * 2 < len(columns)
    if any(not is_number(column.name) and not is_missing(column.name) for column in below):
        return True
    if first.name and (first.names_targets or first.names_raters):
        return True
    # Raters may be known by number: 1, 2, 3 or 101, 102, 103.
    values = [Column(0, "", (name,)).numbers[0] for name in numbers]
    ratings = [number for column in below if is_number(column.name) for number in column.numbers]
    counts = values[0] in (0, 1) and values == [values[0] + step for step in range(len(values))]
    beyond = not any(min(ratings) <= value <= max(ratings) for value in values)
    rising = len(values) > 1 and values == sorted(set(values)) and all(value.is_integer() for value in values)
    if not first.name and rising and (counts or beyond) and len(first.given) == len(first.cells):
        return True
    if rising and (counts or beyond or not first.name):
        raise UserError(
            f"{table.name}, row {table.header.number}: {', '.join(numbers[:6])} could be ratings or the raters' "
            "numbers. Say which with the header or no-header option."
        )
    return False


def _without_summaries(table: Table) -> Table:
    """Rows of totals or means at the foot would pass for targets."""
    end = len(table.rows)
    while end and (words := next((cell for cell in table.rows[end - 1].cells if cell.strip()), "")):
        if not (is_summary(words) or words.strip().casefold() in {"min", "max", "n"}):
            break
        end -= 1
    foot = list(table.rows[end:])
    if not any(is_summary(cell) for row in foot for cell in row.cells):
        return table
    return replace(table, rows=table.rows[:end], notes=(*table.notes, f"Skipped {rows_named(foot)}, a summary."))


def _without_missing(cells: Iterable[_Cell], missing: Sequence[str]) -> list[_Cell]:
    if not missing:
        return list(cells)
    spellings = {tidy(each).casefold() for each in missing}
    codes = {readings(each)[0] for each in missing} - {None}
    return [cell for cell in cells if cell.text.casefold() not in spellings and codes.isdisjoint(readings(cell.text))]


def _cells(table: Table, plan: Plan) -> Iterator[_Cell]:
    if plan.rater is None and (twice := [name for name, n in Counter(map(str, plan.values)).items() if n > 1]):
        raise UserError(f"{table.name} has more than one column named “{twice[0]}”. Give each a name of its own.")
    for index, row in enumerate(table.rows):
        given = [column for column in plan.values if not is_missing(column.cells[index], among_numbers=False)]
        if not given:
            continue
        key = _name(table, plan.keys, index) if plan.keys else f"row {row.number}"
        for column in given:
            other = _name(table, [plan.rater], index) if plan.rater else str(column)
            target, rater = (other, key) if plan.layout == "transposed" else (key, other)
            yield _Cell(target, rater, column.cells[index], row.number, column)


def _name(table: Table, columns: list[Column], index: int) -> str:
    parts = [column.cells[index] for column in columns]
    if not any(parts):
        raise UserError(
            f"{table.name}, row {table.rows[index].number}: there is a rating, but “{columns[0]}” is empty. "
            "Fill it in or remove the row."
        )
    # A program that holds ids as decimals writes 7 as 7.0.
    return " / ".join(_WHOLE.sub(r"\1", part) for part in parts)


def _refuse_respelled_raters(table: Table, cells: list[_Cell]) -> None:
    firsts: dict[str, _Cell] = {}
    for cell in cells:
        first = firsts.setdefault(cell.rater.casefold(), cell)
        if first.rater != cell.rater:
            raise UserError(
                f"{table.name}, rows {first.row} and {cell.row}: “{first.rater}” and “{cell.rater}” could be one rater "
                "or two. Spell them alike, or give them different names."
            )


def _values(table: Table, cells: list[_Cell], decimal: Mark | None) -> dict[str, float | str | None]:
    """What each distinct text means."""
    counts = Counter(cell.text for cell in cells)
    numbers = {text: readings(text) for text in counts if is_number(text)}
    words = [text for text in counts if text not in numbers and not is_missing(text)]
    if not numbers:
        spellings: dict[str, str] = {}
        return {text: spellings.setdefault(text.casefold(), text) for text in counts}
    if words:
        few_numbers = sum(counts[text] for text in numbers) < sum(counts[text] for text in words)
        cause = "is a number among labels" if few_numbers else "is not a number"
        advice = "Correct it, or name it with the missing option if it means no rating."
        raise _error(table, cells, next(iter(numbers)) if few_numbers else words[0], f"{cause}. {advice}")

    values = read_numbers(numbers, separator=table.separator, mark=decimal)
    for text, (point, comma) in numbers.items():
        if text not in values:
            raise _error(table, cells, text, f"could be {point:g} or {comma:g}. Say which with the decimal option.")
    return {text: values.get(text) for text in counts}


def _refuse_missing_codes(table: Table, cells: list[_Cell], values: dict[str, float | str | None]) -> None:
    """One 99 on a five-point scale would change every figure."""
    rest = [value for value in values.values() if isinstance(value, float) and value not in _MISSING_CODES]
    if not rest:
        return
    low, high = min(rest), max(rest)
    reach = max(high - low, abs(high), abs(low))
    for text, value in values.items():
        if not isinstance(value, float) or value not in _MISSING_CODES:
            continue
        if value > high + 2 * reach or value < low - 2 * reach or (value < 0 <= low and len(cells) > 10):
            raise _error(
                table,
                cells,
                text,
                f"looks like a code for no rating, as the others run from {low:g} to {high:g}. Set the missing "
                f"option to {text} to leave it out, or to NA to keep it as a rating.",
            )


def _records(table: Table, cells: list[_Cell], values: dict[str, float | str | None]) -> tuple[tuple[Record, ...], int]:
    """The ratings, and how many exact repeats were dropped."""
    records: dict[tuple[str, str], Record] = {}
    repeated = 0
    for cell in cells:
        if (value := values[cell.text]) is None:
            continue
        record = Record(cell.target, cell.rater, value, cell.row)
        first = records.setdefault((cell.target, cell.rater), record)
        if first.value != value:
            earlier = first.value if isinstance(first.value, str) else f"{first.value:.15g}"
            raise UserError(
                f"{table.name}, rows {first.row} and {cell.row}: rater {cell.rater} rated target {cell.target} twice, "
                f"as {earlier} and as {cell.text}. Keep one; or, if these are different targets, name each column "
                "that tells them apart with the target option."
            )
        repeated += first is not record
    if not records:
        raise UserError(f"{table.name} holds no ratings: every cell for one is empty. Check that it is the right file.")
    return tuple(records.values()), repeated


def _error(table: Table, cells: list[_Cell], text: str, message: str) -> UserError:
    cell = next(cell for cell in cells if cell.text == text)
    return UserError(f"{table.name}, row {cell.row}, {cell.column}: “{text[:60]}” {message}")


def _description(plan: Plan) -> str:
    keys = listed(plan.keys)
    if plan.layout == "long":
        return f"Read as a long table. Targets: {keys}. Raters: {plan.rater}. Ratings: {plan.values[0]}."
    if plan.layout == "transposed":
        return f"Read with one rater to a row. Raters: {keys}. Targets: {listed(plan.values)}."
    return f"Read as a wide table. Targets: {keys or 'one to a row, unnamed'}. Raters: {listed(plan.values)}."
