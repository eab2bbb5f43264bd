"""Reading pools from a lab's own JSON, CSV or XLSX, or from the published text files, loose or zipped."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from characters.content import FUNCTIONS
from characters.published_traits import read_traits
from characters.workshop.pool_data import LISTS
from simulacra_site.documents import parse_json
from simulacra_site.errors import UserError
from simulacra_site.tables.encoding import decode_text
from simulacra_site.tables.reader import Table, read_table

MOST_BYTES = 5_000_000
MOST_FILES = 50
_NAMES = {
    **{name: name for name in [*LISTS, "traits", "given_names"]},
    **{name.removesuffix("s"): name for name in LISTS},
    "hobby": "hobbies",
    "family": "families",
    "family_background": "families",
    "family_backgrounds": "families",
    "education_level": "education",
    "education_levels": "education",
}
_KNOWN = ", ".join([*LISTS, "traits"])


def _pool_named(name: str) -> str | None:
    return _NAMES.get(re.sub(r"[\W_]+", "_", name.casefold()).strip("_"))


def read_pool_files(files: Mapping[str, bytes]) -> dict[str, Any]:
    """The pools that the files hold, by name. They have yet to be checked."""
    found: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for name, data in _unzipped(files):
        for pool, entries in _read(name, data).items():
            if pool in found and found[pool] != entries:
                raise UserError(f"{origins[pool]} and {name} both hold {pool.replace('_', ' ')}. Give one of them.")
            found[pool], origins[pool] = entries, name
    if not set(found) - {"provenance"}:
        raise UserError(f"No pool was found. Name each text file, column or JSON key after one: {_KNOWN}.")
    return found


def _unzipped(files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for name, data in files.items():
        if not name.casefold().endswith(".zip"):
            yield name, data
            continue
        try:
            with zipfile.ZipFile(BytesIO(data)) as archive:
                for member in _pool_members(archive, name):
                    with archive.open(member) as file:
                        yield member.filename, file.read(MOST_BYTES + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            raise UserError(f"{name} is damaged, or has a password. Zip the files again.") from None


def _pool_members(archive: zipfile.ZipFile, name: str) -> list[zipfile.ZipInfo]:
    """A zip may hold a whole repository, so only files named for a pool are read."""
    paths = ((each, PurePosixPath(each.filename.replace("\\", "/"))) for each in archive.infolist())
    members = [
        member
        for member, path in paths
        if path.suffix.casefold() in (".txt", ".json", ".csv", ".tsv", ".xlsx")
        and not path.name.startswith(".")
        and (_pool_named(path.stem) or path.stem.casefold() in ("pools", "attributes"))
    ]
    if len(members) > MOST_FILES:
        raise UserError(f"{name} holds more than {MOST_FILES} pool files. Zip only those that you want.")
    # Python puts no bound on what one read of the other methods unpacks.
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
        raise UserError(f"{name} is compressed in an unusual way. Zip the files again with ordinary settings.")
    return members


def _read(name: str, data: bytes) -> dict[str, Any]:
    if len(data) > MOST_BYTES:
        raise UserError(f"{name} is larger than {MOST_BYTES // 10**6} MB, the limit for a pool file.")
    path = PurePosixPath(name.replace("\\", "/"))
    if path.suffix.casefold() == ".json":
        return _from_json(name, decode_text(data, name))
    if path.suffix.casefold() != ".txt":
        return _from_table(read_table(data, name))
    pool, text = _pool_named(path.stem), decode_text(data, name)
    if pool is None or pool == "given_names":
        raise UserError(f"{name} is not named after a pool. Name it after one of: {_KNOWN}.")
    try:
        return {pool: read_traits(text) if pool == "traits" else text.splitlines()}
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


def _from_json(name: str, text: str) -> dict[str, Any]:
    document = parse_json(text, name)
    if isinstance(document, list) and (pool := _pool_named(PurePosixPath(name).stem)):
        return {pool: document}
    if not isinstance(document, dict):
        raise UserError(f"{name} should hold an object with a key for each pool. Download the pools to see the form.")
    if unknown := [key for key in document if not _pool_named(key) and key != "provenance"]:
        raise UserError(f"{name} has the key “{unknown[0][:60]}”, which is no pool. The pools are: {_KNOWN}.")
    return {_pool_named(key) or key: entries for key, entries in document.items()}


def _from_table(table: Table) -> dict[str, Any]:
    names = table.header.cells
    if {"function", "rank", "description"} <= {name.casefold() for name in names}:
        return {"traits": _traits_from_table(table)}
    pools: dict[str, list[str]] = {}
    for column, name in enumerate(names):
        pool = _pool_named(name)
        if pool not in LISTS:
            raise UserError(
                f"{table.name} has the column “{name[:60]}”, which is no pool. Head each column with one of: "
                f"{', '.join(LISTS)}. A table of traits has the columns function, rank and description."
            )
        pools.setdefault(pool, []).extend(row.cells[column] for row in table.rows)
    return pools


def _traits_from_table(table: Table) -> dict[str, list[list[str]]]:
    columns = [table.column(name) for name in ("function", "rank", "description")]
    traits: dict[str, list[list[str]]] = {}
    for row in table.rows:
        function, rank, description = (row.cells[column].strip() for column in columns)
        if function.capitalize() not in FUNCTIONS or rank not in list("12345678"):
            raise UserError(f"{table.name}, row {row.number}: give one of {' '.join(FUNCTIONS)}, and a rank of 1 to 8.")
        traits.setdefault(function.capitalize(), [[] for _ in FUNCTIONS])[int(rank) - 1].append(description)
    return traits
