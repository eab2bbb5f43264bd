"""A file of answers as named columns and the rows that count, whichever program wrote it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from experiments.library.readers.cells import find_columns, lines, plain
from simulacra_site.errors import UserError
from simulacra_site.tables.numbers import readings, tidy
from simulacra_site.tables.reader import Row, Table, read_table
from simulacra_site.tables.statistical import is_statistical, read_statistical
from simulacra_site.text import clean_text

QUALTRICS, PROLIFIC = "Qualtrics", "Prolific"
PREVIEW, UNFINISHED = "a preview or a test", "unfinished"
LABEL_COLUMNS = {"variable": ("variable", "item", "column", "name"), "value": ("value", "code"), "label": ("label",)}
# Qualtrics's Status, as a code or in words.
_STATUSES = {
    **dict.fromkeys(("1", "2", "17", "survey preview", "survey test", "offline survey preview"), PREVIEW),
    **dict.fromkeys(("8", "9", "12", "spam", "survey preview spam", "imported spam"), "marked as spam"),
}
_FINISHED = {"1", "true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "yes"}
_NOT_FINISHED = {"0", "false", "falsch", "faux", "falso", "onwaar", "no", ""}
_NOT_SUBMITTED = {"returned", "timed out", "rejected", "screened out", "active", "reserved"}
_LEGACY = ("ResponseID", "ResponseSet", "Name", "ExternalDataReference", "EmailAddress", "IPAddress", "Status")
_LEGACY_NAMES = {f"V{n}": name for n, name in enumerate((*_LEGACY, "StartDate", "EndDate", "Finished"), 1)}

Labels = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class AnswerFile:
    name: str
    # The programs that it came from, where they can be told.
    origin: list[str]
    columns: list[str]
    rows: list[Row]
    # By column: the question's wording, if the file has it.
    headings: Mapping[str, str] = field(default_factory=dict)
    # By column in lower case, then by `code_of` a value.
    labels: Labels = field(default_factory=dict)
    # The rows that do not count, by reason.
    skipped: Mapping[str, list[Row]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # None unless it is plain text.
    separator: str | None = None

    def place(self, name: str) -> int | None:
        return next((at for at, each in enumerate(self.columns) if squeezed(each) == squeezed(name)), None)

    def label(self, column: str, cell: str) -> str | None:
        own = self.labels.get(column.casefold())
        return own.get(code_of(cell)) if own else None


def squeezed(name: str) -> str:
    return plain(name).replace(" ", "")


def number_of(cell: str) -> float | None:
    """None if it is no number, or could be read as two."""
    found = set(readings(cell)) - {None}
    return found.pop() if len(found) == 1 and "%" not in cell else None


def code_of(cell: str) -> str:
    """The same for 1, 01 and 1.0."""
    number = number_of(cell)
    return tidy(cell).casefold() if number is None else f"{number + 0.0:.15g}"


def read_answer_file(data: bytes, filename: str, *, sheet: str = "", labels: Labels | None = None) -> AnswerFile:
    if is_statistical(data):
        read = read_statistical(data, filename)
        own = {
            name.casefold(): {code_of(code): clean_text(label) for code, label in each.items()}
            for name, each in read.value_labels.items()
        }
        file = replace(_of_table(read.table), origin=[read.program], headings=read.descriptions, labels=own)
    else:
        file = _of_table(read_table(data, filename, sheet=sheet or None))
    file = _qualtrics(_prolific(replace(file, labels={**file.labels, **(labels or {})})))
    if not file.rows and not file.skipped:
        raise UserError(f"{file.name} has a header and no rows. Check that it is the right file.")
    return file


def read_labels(data: bytes, filename: str) -> Labels:
    table = read_table(data, filename)
    columns = find_columns(table, LABEL_COLUMNS)
    if len(columns) < len(LABEL_COLUMNS):
        raise UserError(f"{table.name} is not a labels file, which has the columns variable, value and label.")
    labels: dict[str, dict[str, str]] = {}
    for row in lines(table, columns):
        variable, label = tidy(row["variable"]), tidy(row["label"])
        if not variable or not row["value"]:
            raise row.error("a label needs its variable and its value on the same row.")
        if label and labels.setdefault(variable.casefold(), {}).setdefault(code_of(row["value"]), label) != label:
            raise row.error(f"the value {row['value'][:40]} of {variable} already has another label. Keep one.")
    return labels


def _of_table(table: Table) -> AnswerFile:
    seen, columns = Counter[str](), []
    for place, name in enumerate(table.header.cells, 1):
        name = clean_text(name) or f"column {place}"
        seen[name.casefold()] += 1
        columns.append(name if seen[name.casefold()] == 1 else f"{name} ({seen[name.casefold()]})")
    return AnswerFile(table.name, [], columns, list(table.rows), notes=list(table.notes), separator=table.separator)


def _sifted(file: AnswerFile, reason_against: Callable[[Row], str]) -> AnswerFile:
    rows, skipped = list[Row](), dict[str, list[Row]]()
    for row in file.rows:
        (skipped.setdefault(reason, []) if (reason := reason_against(row)) else rows).append(row)
    return replace(file, rows=rows, skipped=skipped)


def _qualtrics(file: AnswerFile) -> AnswerFile:
    is_legacy = file.columns[: len(_LEGACY_NAMES)] == list(_LEGACY_NAMES) and bool(file.rows)
    # Other programs call their variables V1, V2 and so on too. Only Qualtrics has words under them.
    if is_legacy and (file.labels or all(number_of(each) is None and each for each in file.rows[0].cells[:10])):
        file = replace(
            file,
            columns=[_LEGACY_NAMES.get(each, each) for each in file.columns],
            labels={_LEGACY_NAMES.get(name.upper(), name).casefold(): each for name, each in file.labels.items()},
        )
    places = {
        name: file.place(name) for name in ("ResponseId", "Finished", "Status", "DistributionChannel", "Progress")
    }
    # People delete columns before they share an export, so its row of ids marks it too.
    if None in (places["ResponseId"], places["Finished"]) and not any(map(_is_row_of_ids, file.rows[:2])):
        return file

    def cell(row: Row, name: str) -> str:
        return "" if (at := places[name]) is None else code_of(row.cells[at])

    headings, rows = file.headings, file.rows
    # The questions' wording, and then in the newer layout each column's id, come between the header and the answers.
    has_ids = any(map(_is_row_of_ids, rows[1:2]))
    for row in rows[:2]:
        is_response = re.match(r"r_\w", cell(row, "ResponseId")) or _is_flag(cell(row, "Finished"))
        if _is_row_of_ids(row):
            rows = rows[1:]
        elif row is file.rows[0] and (has_ids or not is_response):
            headings, rows = dict(zip(file.columns, map(tidy, row.cells), strict=True)), rows[1:]

    def reason_against(row: Row) -> str:
        if cell(row, "DistributionChannel") in ("preview", "test"):
            return PREVIEW
        if reason := _STATUSES.get(cell(row, "Status")):
            return reason
        if places["Finished"] is None:
            return UNFINISHED if cell(row, "Progress") not in ("", "100") else ""
        if not _is_flag(finished := cell(row, "Finished")):
            raise UserError(f"{file.name}, row {row.number}: “{finished[:40]}” is under Finished. Write 1 or 0 there.")
        return "" if finished in _FINISHED else UNFINISHED

    needed = {"unfinished responses": ("Finished", "Progress"), "previews": ("Status", "DistributionChannel")}
    notes = [
        f"The export has no column {' or '.join(names)}, so {what} cannot be told apart and are counted."
        for what, names in needed.items()
        if all(places[name] is None for name in names)
    ]
    file = replace(file, origin=[QUALTRICS, *file.origin], headings=headings, rows=rows, notes=[*file.notes, *notes])
    return _sifted(file, reason_against)


def _is_row_of_ids(row: Row) -> bool:
    return any(re.search("[\"']importid[\"']", each.casefold()) for each in row.cells)


def _is_flag(word: str) -> bool:
    return word in _FINISHED or word in _NOT_FINISHED


def _prolific(file: AnswerFile) -> AnswerFile:
    submission = file.place("Submission id") if file.place("Submission id") is not None else file.place("session_id")
    status = file.place("Status")
    if status is None or None in (submission, file.place("Participant id")) or file.place("Finished") is not None:
        return file

    def reason_against(row: Row) -> str:
        if any(plain(each) == "consent revoked" for each in row.cells):
            return "consent revoked on Prolific"
        return f"{word} on Prolific" if (word := plain(row.cells[status])) in _NOT_SUBMITTED else ""

    rows = [Row(r.number, tuple("" if plain(c) == "data expired" else c for c in r.cells)) for r in file.rows]
    return _sifted(replace(file, origin=[PROLIFIC, *file.origin], rows=rows), reason_against)
