"""The file: a zip of a manifest, each table as PostgreSQL's COPY writes it, and the workspace's own files.

It holds rows and no SQL, so it does not depend on the version of the server that wrote it.
"""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import AwareDatetime, BaseModel, ValidationError

from simulacra_site.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret-key"
REGISTER = "withdrawn.txt"
# Of the workspace. Logs, earlier backups and what can be built again stay out.
FOLDERS = ("uploads", "local-models")
CHUNK_BYTES = 1 << 20

_FILE = re.compile(rf"(?:{'|'.join(FOLDERS)})/\w[\w.-]*")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, KeyError)


class Table(BaseModel):
    columns: list[str]
    rows: int
    # For each column that counts up, the last number given out.
    counters: dict[str, int]


class Heading(BaseModel):
    """All that every format, later ones too, is sure to have."""

    format: int
    release: str


class Manifest(Heading):
    taken_at: AwareDatetime
    postgresql: int
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: list[str]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


@dataclass(frozen=True)
class Backup:
    name: str
    archive: zipfile.ZipFile
    manifest: Manifest

    def table(self, name: str) -> IO[bytes]:
        return self.archive.open(member_of(name))

    @property
    def secret_key(self) -> str:
        return self.archive.read(SECRET_KEY).decode()


def member_of(table: str) -> str:
    return f"tables/{table}.tsv"


def is_kept_file(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


@contextmanager
def opened_backup(path: Path, *, name: str = "") -> Iterator[Backup]:
    """Reads the whole file first, and refuses it unless every part is there and matches its checksum."""
    name = name or str(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
    with file:
        if file.read(2) != b"PK":
            raise _not_a_backup(name)
        try:
            archive = zipfile.ZipFile(file)
            backup = Backup(name, archive, _manifest(archive, name))
            _read_through(backup)
        except _DAMAGE as error:
            reason = "a part of it is missing" if isinstance(error, KeyError) else "it is damaged or cut off"
            raise UserError(
                f"{name} cannot be used, because {reason}. Nothing was changed. Copy it again, or use another backup."
            ) from error
        yield backup


def _manifest(archive: zipfile.ZipFile, name: str) -> Manifest:
    if not {MANIFEST, SECRET_KEY} & set(archive.namelist()):
        raise _not_a_backup(name)
    content = archive.read(MANIFEST)
    try:
        heading = Heading.model_validate_json(content)
    except ValidationError:
        raise _not_a_backup(name) from None
    if heading.format > FORMAT:
        raise UserError(
            f"{name} is from a newer Simulacra ({heading.release}), in a format that this one cannot read. "
            "Nothing was changed. Upgrade Simulacra."
        )
    return Manifest.model_validate_json(content)


def _read_through(backup: Backup) -> None:
    """zipfile compares a member's checksum on reaching its end."""
    for name, table in backup.manifest.tables.items():
        if _lines_in(backup.table(name)) != table.rows:
            raise ValueError(f"{name} has lost or gained rows")
    if not all(map(is_kept_file, backup.manifest.files)) or not backup.secret_key:
        raise ValueError("its files are not those of a workspace")
    for name in (REGISTER, *backup.manifest.files):
        _lines_in(backup.archive.open(name))


def _lines_in(member: IO[bytes]) -> int:
    with member:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: member.read(CHUNK_BYTES), b""))


def _not_a_backup(name: str) -> UserError:
    return UserError(f"{name} is not a backup. Nothing was changed. Give a file that `simulacra backup` wrote.")
