"""A questionnaire from a table with a row for each item."""

import re
from collections.abc import Sequence
from itertools import count

from experiments.library.questionnaires import KINDS, MOST_ITEMS, WITH_OPTIONS, Question, Questionnaire, leading_number
from experiments.library.readers import cells
from experiments.library.readers.cells import Line, find_columns, lines, listed_in, number_in, plain
from simulacra_site.errors import UserError
from simulacra_site.tables.reader import Table

COLUMNS = {
    "text": cells.TEXT,
    "code": (*cells.CODE, "name", "item"),
    "type": ("type", "kind", "item type", "question type"),
    "options": cells.OPTIONS,
    "values": ("values", "points", "scores"),
    "min": ("min", "minimum", "lowest", "low"),
    "max": ("max", "maximum", "highest", "high"),
    "scale": ("scale", "subscale", "construct", "trait"),
    "reversed": cells.REVERSED,
    "keyed": ("keyed",),
    "arm": ("arm", "arms", "condition"),
    "category": ("category",),
    "shuffled": ("shuffled", "shuffle"),
}
TYPES = {
    **{kind: kind for kind in KINDS},
    **dict.fromkeys(("rating", "likert scale", "ordinal"), "likert"),
    **dict.fromkeys(("single", "single choice", "select one", "radio", "categorical"), "choice"),
    **dict.fromkeys(("checkbox", "checkboxes", "select multiple", "select all"), "multiple"),
    **dict.fromkeys(("numeric", "integer", "slider"), "number"),
    **dict.fromkeys(("open ended", "free text", "essay"), "open"),
    **dict.fromkeys(("vignette", "instructions", "instruction", "note"), "passage"),
}
_OPTION_COLUMN = re.compile(r"(?:option|choice) ?\d+")


def recognises(table: Table) -> bool:
    columns = find_columns(table, COLUMNS)
    is_typed = bool({"type", "options", "min", "max"} & columns.keys() or _option_columns(table))
    return "text" in columns and (is_typed or plain(table.header.cells[columns["text"]]) == "question")


def read(table: Table) -> tuple[Questionnaire, list[str]]:
    columns, spread = find_columns(table, COLUMNS), _option_columns(table)
    if "text" not in columns:
        raise UserError(f"{table.name} has no column “text”. Put that heading above the questions.")
    cells.require_rows(table, 1, MOST_ITEMS, "items")
    arms: dict[str, str] = {}
    items, rows = [], []
    for row in lines(table, columns | spread):
        own = [arms.setdefault(each.casefold(), each) for each in listed_in(row["arm"] if row.label("arm") else "")]
        # An arm with no text is a control group that reads nothing.
        if row.optional("text") or not own or TYPES.get(plain(row["type"]), "passage") != "passage":
            options = listed_in(row["options"]) if row.label("options") else []
            items.append(_question(row, options or [" ".join(row[each].split()) for each in spread if row[each]], own))
            rows.append(row)
    under_na = [place for place, row in enumerate(rows) if row["scale"] == "NA" and items[place].is_numeric]
    # R fills an empty cell with NA, but beside PA it is negative affect.
    if is_affect := any(each.scale == "PA" for each in items):
        for place in under_na:
            items[place] = items[place].model_copy(update={"scale": "NA"})
    questionnaire = Questionnaire(arms=list(arms.values()), items=with_codes(items))
    for index, problem in questionnaire.problems():
        raise UserError(f"{table.name}: {problem}") if index is None else rows[index].error(problem)
    used = {*columns.values(), *spread.values()}
    unread = [name for place, name in enumerate(table.header.cells) if name and place not in used]
    notes = [f"These columns were not read: {', '.join(unread[:20])}."] if unread else []
    if under_na and not is_affect:
        notes.append("“NA” under “scale” was read as no scale. If it names one, write it out, as in “Negative affect”.")
    return questionnaire, notes


def with_codes(items: Sequence[Question]) -> list[Question]:
    """Questions without a code get the first free ones of q1, q2…"""
    taken = {each.code for each in items}
    free = (code for number in count(1) if (code := f"q{number}") not in taken)
    return [
        each if each.code or each.kind == "passage" else each.model_copy(update={"code": next(free)}) for each in items
    ]


def values_in(text: str) -> list[float | None]:
    parts = listed_in(text)
    return [number_in(each) for each in (re.split(r",\s*|\s+", parts[0]) if len(parts) == 1 else parts)]


def _option_columns(table: Table) -> dict[str, int]:
    return {f"option {n}": n for n, name in enumerate(table.header.cells) if _OPTION_COLUMN.fullmatch(plain(name))}


def _question(row: Line, options: list[str], arms: list[str]) -> Question:
    low, high = row.number("min"), row.number("max")
    kind = _kind(row, options, has_range=low is not None or high is not None)
    if kind == "likert" and not options and low is not None and high is not None and high - low <= 100:
        options = [str(each) for each in range(int(low), int(high) + 1)]
    elif options and kind not in WITH_OPTIONS:
        raise row.error(f"an item of the type {kind} has no options. Remove them, or change the type.")
    try:
        values = values_in(row["values"]) if kind in WITH_OPTIONS and row.label("values") else []
    except UserError as error:
        raise row.error(f"under “values”, {error}") from None
    if kind == "likert" and options and (low is not None or high is not None):
        values = _values_within(row, Question(kind=kind, text="", options=options, values=values), low, high)
    return Question(
        code="" if kind == "passage" else " ".join(row.optional("code").split()),
        kind=kind,
        text=row["text"],
        options=options,
        values=values,
        low=low if kind == "number" else None,
        high=high if kind == "number" else None,
        scale=row.label("scale"),
        reversed=row.is_reversed,
        shuffled=row.flag("shuffled") and kind in ("choice", "multiple"),
        category=row.label("category"),
        arms=list(dict.fromkeys(arms)),
    )


def _values_within(row: Line, rating: Question, low: float | None, high: float | None) -> list[float | None]:
    """Four labels with a min of 0 and a max of 3 count 0 to 3. A range that the options cannot fill is refused."""
    rated = [option for option, point in rating.points.items() if point is not None]
    if not rating.bounds or (low in (None, rating.bounds[0]) and high in (None, rating.bounds[1])):
        return rating.values
    is_unnumbered = not rating.values and all(leading_number(each) is None for each in rated)
    if not is_unnumbered or low is None or high not in (None, low + len(rated) - 1):
        raise row.error(
            f"its {len(rated)} options count from {rating.bounds[0]:g} to {rating.bounds[1]:g}, which “min” and “max” "
            "contradict. List every option, or leave those two empty and give “values”."
        )
    return [low + rated.index(each) if each in rated else None for each in rating.options]


def _kind(row: Line, options: list[str], *, has_range: bool) -> str:
    if named := plain(row.label("type")):
        if named not in TYPES:
            raise row.error(f"the type “{row['type'][:40]}” is unknown or ambiguous. Write one of: {', '.join(KINDS)}.")
        return TYPES[named]
    if options:
        return "likert" if row.label("scale") or row.label("values") or row.is_reversed else "choice"
    return "number" if has_range else "open"
