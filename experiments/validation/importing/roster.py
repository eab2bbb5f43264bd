"""Whom a file's codes stand for: people who are enrolled, people who are new, and people who have withdrawn."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from characters.interviews import marks
from characters.interviews.models import Participant
from simulacra_site.accounts.models import Project
from simulacra_site.tables.numbers import is_missing, tidy
from simulacra_site.text import clean_text

MOST_CODE_CHARACTERS = 200
MOST_PEOPLE = 50_000
_WIDEST_PADDING = 8


@dataclass
class Roster:
    """Each is keyed by a code in lower case."""

    known: dict[str, Participant] = field(default_factory=dict)
    # The code as the file first spells it.
    new: dict[str, str] = field(default_factory=dict)
    withdrawn: dict[str, Participant] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def code_in(cell: str) -> str:
    """Blank if it names nobody, as a placeholder that a survey link failed to fill in does not."""
    code = tidy(clean_text(cell))
    if is_missing(code, among_numbers=False) or code.startswith(("{{", "${")):
        return ""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", code)


def roster_of(project: Project, codes: Collection[str]) -> Roster:
    roster, spelt = Roster(), {code.casefold(): code for code in reversed(list(codes))}
    if len(spelt) > MOST_PEOPLE:
        return Roster(problems=[f"The file has more than {MOST_PEOPLE:,} people. Import it in parts."])
    enrolled = list(project.participants.all())
    by_name = {str(each).casefold(): each for each in enrolled}
    by_code = {each.code.casefold(): each for each in enrolled if each.code}
    has_withdrawals = any(each.state == Participant.State.WITHDRAWN for each in enrolled)
    unknown = [code for code in spelt if code not in by_code] if has_withdrawals else []
    gone = marks.withdrawn_codes(project, [each for code in unknown for each in _spellings(code)])
    for code in dict.fromkeys(each.casefold() for each in codes):
        found = by_code.get(code) or next(filter(None, map(gone.get, _spellings(code))), None) or by_name.get(code)
        if found:
            (roster.withdrawn if found.state == Participant.State.WITHDRAWN else roster.known)[code] = found
            continue
        roster.new[code] = spelt[code]
        if twin := next(filter(None, map(by_code.get, _spellings(code))), None):
            roster.problems.append(
                f"“{code}” is new, but {twin} has the code “{twin.code}”. A spreadsheet may have dropped the zeros. "
                "Write the codes as they were enrolled."
            )
        elif re.fullmatch(r"((grand|sub) ?)?totals?|sum|mean|average|median", code.rstrip(":")):
            roster.problems.append(f"“{spelt[code]}” looks like a row of totals, not a person. Remove that row.")
        elif len(code) > MOST_CODE_CHARACTERS or re.fullmatch(r"\d[.,]\d+e\+\d+", code):
            roster.problems.append(f"“{code[:40]}” is no code: it is too long, or a spreadsheet has rounded it.")
    roster.problems = roster.problems[:3]
    return roster


def _spellings(code: str) -> list[str]:
    """With more or fewer leading zeros."""
    bare = code.lstrip("0")
    return [code, *(bare.zfill(width) for width in range(1, _WIDEST_PADDING + 1))] if code.isdecimal() else [code]
