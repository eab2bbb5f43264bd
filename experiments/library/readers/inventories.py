"""A Big Five inventory from a table: its wording, with a key of its own or a published one."""

import re

from experiments.library.built_in import KEYS
from experiments.library.content import AGREEMENT, Inventory, Statement
from experiments.library.readers import cells
from experiments.library.readers.cells import Line, find_columns, lines, listed_in, plain
from simulacra_site.errors import UserError
from simulacra_site.tables.reader import Table
from simulation.methods.ocean import TRAITS

MOST_STATEMENTS = 500
COLUMNS = {
    "text": cells.TEXT,
    "code": (*cells.CODE, "item"),
    "trait": ("trait", "domain", "factor"),
    "keyed": ("keyed", "key", "keying", "direction", "sign"),
    "reversed": cells.REVERSED,
    "stem": ("stem",),
    "options": cells.OPTIONS,
}
TRAIT_NAMES = {
    **{name: trait for trait in TRAITS for name in (trait, trait[0])},
    **dict.fromkeys(("intellect", "imagination", "intellect imagination", "openness to experience"), "openness"),
    "open mindedness": "openness",
    "extroversion": "extraversion",
    "negative emotionality": "neuroticism",
}
# Neuroticism seen from its other end.
STABILITY = ("emotional stability", "stability", "es")
_LONG_PREFIXES = {"EXT": "E", "EST": "N", "AGR": "A", "CSN": "C", "OPN": "O"}


def standard_code(code: str) -> str:
    """The same for bfi_01 and BFI1, or EXT1 and E1."""
    code = plain(code).replace(" ", "").upper()
    found = re.fullmatch(r"([A-Z]*)0*(\d+)", code)
    return _LONG_PREFIXES.get(found[1], found[1]) + found[2] if found else code


def recognises(table: Table) -> bool:
    columns = find_columns(table, COLUMNS)
    if "text" not in columns:
        return False
    rows = list(lines(table, columns))
    traits = {TRAIT_NAMES.get(plain(row["trait"])) for row in rows}
    return len(traits - {None}) >= 4 or bool(_published_key(_codes(rows, table.name)))


def read(table: Table) -> tuple[Inventory, list[str]]:
    columns = find_columns(table, COLUMNS)
    if "text" not in columns:
        raise UserError(f"{table.name} has no column “text”. An inventory has the columns code, text, trait and keyed.")
    cells.require_rows(table, 2 * len(TRAITS), MOST_STATEMENTS, "items")
    rows = list(lines(table, columns))
    codes = _codes(rows, table.name)
    published = _published_key(codes)
    has_own_key = "trait" in columns and bool({"keyed", "reversed"} & columns.keys())
    if not has_own_key and not published:
        raise UserError(
            f"{table.name} has no scoring key. Add the columns “trait” and “keyed” (+ or -), or give all the codes "
            "of IPIP-50 (E1 to O10) or BFI-44 (BFI1 to BFI44)."
        )
    stem = next((row["stem"] for row in rows if row.optional("stem")), "")
    statements: dict[str, Statement] = {}
    for code, row in zip(codes, rows, strict=True):
        if not 0 < len(row["text"]) <= 1000:
            raise row.error("an item needs a text of up to 1,000 characters.")
        if code in statements or not 0 < len(code) <= 40:
            raise row.error("an item needs a code of its own, of up to 40 characters.")
        trait, is_reversed = _own_key(row) if has_own_key else KEYS[published][code]
        text = " ".join(f"{stem} {row['text']}".split())
        statements[code] = Statement(code=code, text=text, trait=trait, reversed=is_reversed)
    for trait in TRAITS:
        if sum(each.trait == trait for each in statements.values()) < 2:
            raise UserError(f"{table.name} has fewer than two items for {trait}. Add them.")
    inventory = Inventory(statements=list(statements.values()), options=_options(rows))
    return inventory, _notes(inventory, published, has_own_key)


def _codes(rows: list[Line], name: str) -> list[str]:
    codes = [standard_code(row["code"]) if "code" in row.cells else str(place) for place, row in enumerate(rows, 1)]
    # Bare numbers fit any 44 items, so the file must say that it is the BFI.
    is_bfi = "bfi" in name.casefold() and len(rows) == 44 and "code" in rows[0].cells and all(map(str.isdecimal, codes))
    return [f"BFI{code}" for code in codes] if is_bfi else codes


def _published_key(codes: list[str]) -> str:
    return next((name for name, key in KEYS.items() if key.keys() == set(codes)), "")


def _own_key(row: Line) -> tuple[str, bool]:
    name = plain(row["trait"])
    if name not in TRAIT_NAMES and name not in STABILITY:
        raise row.error(f"“{row['trait'][:40]}” is not a trait. Write one of: {', '.join(TRAITS)}.")
    if "reversed" not in row.cells and not row.optional("keyed"):
        raise row.error("the item has no key. Write + or -.")
    return TRAIT_NAMES.get(name, "neuroticism"), row.is_reversed != (name in STABILITY)


def _options(rows: list[Line]) -> list[str]:
    given = [(row, listed_in(row["options"])) for row in rows if row.optional("options")]
    for row, options in given:
        if len(options) != 5 or len(set(map(plain, options))) != 5 or options != given[0][1]:
            raise row.error("all items share five different options, from least to most, with | between them.")
    return given[0][1] if given else AGREEMENT


def _notes(inventory: Inventory, published: str, has_own_key: bool) -> list[str]:
    if not published:
        return []
    if not has_own_key:
        return [f"The codes are those of {published}, so it is scored by that key."]
    other = [each.code for each in inventory.statements if (each.trait, each.reversed) != KEYS[published][each.code]]
    if other:
        return [f"The file's key is used, and differs from that of {published} for {', '.join(other)}. Check these."]
    return [f"The file's key agrees with that of {published}."]
