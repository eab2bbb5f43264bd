"""Telling a file of participants' answers from the other things that can be imported."""

from collections.abc import Sequence

from experiments.library.readers import people as references
from experiments.library.readers import targets
from experiments.validation.batteries import Battery
from experiments.validation.importing.choices import Choices
from experiments.validation.importing.files import read_answer_file
from experiments.validation.importing.layout import PERSON, WAVE, lay_out
from simulacra_site.errors import UserError
from simulacra_site.tables.reader import read_table
from simulacra_site.tables.statistical import is_statistical

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".sav", ".zsav", ".por", ".dta")
# Longer than this, a "question" is an interviewer's words and not an item's code.
_LONGEST_CODE = 40


def holds_answers(data: bytes, filename: str, batteries: Sequence[Battery] = ()) -> bool:
    """One wave of a Big Five inventory is not claimed: unless told otherwise, that is a human reference."""
    if is_statistical(data):
        return True
    try:
        table, file = read_table(data, filename), read_answer_file(data, filename)
        layout = lay_out(file, batteries, Choices())
    except UserError:
        return False
    wave = layout.the(WAVE)
    has_waves = wave is not None and wave.name.casefold() == "wave"
    if not layout.the(PERSON) or targets.recognises(table) or (references.recognises(table) and not has_waves):
        return False
    codes = [each.variable for each in layout.columns if each.name != each.variable]
    is_long = bool(codes) and all(len(each) <= _LONGEST_CODE and " " not in each for each in codes)
    return bool(file.origin or has_waves or layout.items or (is_long and len(file.rows) > len(codes)))
