"""A folder, a zip or a single file, seen as one tree of paths. Nothing is ever unpacked to disk."""

import contextlib
import io
import os
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from simulacra_site.errors import UserError
from simulacra_site.tables.encoding import decode_text
from simulacra_site.text import clean_text
from simulacra_site.transfer import limits

LFS_POINTER = "version https://git-lfs."
_CLUTTER = frozenset({"__macosx", "__pycache__", "node_modules", "thumbs.db", "desktop.ini"})
_UTF8_NAMES = 0x800
_LEVELS_UP = 3


def path_key(path: str | PurePosixPath) -> str:
    """Windows and macOS change the case and the accents of file names."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _CLUTTER


class Source(ABC):
    """`label` says where it came from. `focus` is the part that was asked for, when that is less than the whole."""

    def __init__(self, label: str, focus: str = "") -> None:
        self.label = clean_text(label)
        self.focus = PurePosixPath(focus)
        self._bytes_read = 0

    @abstractmethod
    def _list(self) -> Iterable[str]: ...

    @abstractmethod
    def _open(self, path: PurePosixPath) -> IO[bytes]: ...

    def widened_to(self, file_name: str) -> "Source":
        """The tree from a little further up, if that is where `file_name` is."""
        return self

    @cached_property
    def paths(self) -> list[PurePosixPath]:
        names = list(islice(self._list(), limits.MOST_FILES + 1))
        if len(names) > limits.MOST_FILES:
            raise UserError(
                f"{self.label} holds more than {limits.MOST_FILES:,} files. Give only the folder with the data."
            )
        if too_long := next((name for name in names if len(name) > limits.MOST_PATH_CHARACTERS), None):
            raise UserError(
                f"The path {too_long[:60]}… is longer than {limits.MOST_PATH_CHARACTERS} characters. Shorten it."
            )
        return sorted(map(PurePosixPath, names))

    @cached_property
    def paths_in_focus(self) -> list[PurePosixPath]:
        return [path for path in self.paths if path.is_relative_to(self.focus)]

    @cached_property
    def _by_folder(self) -> dict[str, list[PurePosixPath]]:
        folders: dict[str, list[PurePosixPath]] = {}
        for path in self.paths:
            folders.setdefault(path_key(path.parent), []).append(path)
        return folders

    def files_in(self, folder: PurePosixPath) -> list[PurePosixPath]:
        return self._by_folder.get(path_key(folder), [])

    def find(self, path: PurePosixPath) -> PurePosixPath | None:
        """The file as this source spells it."""
        found = [each for each in self.files_in(path.parent) if path_key(each) == path_key(path)]
        if len(found) > 1:
            raise UserError(f"{found[0]} and {found[1]} have the same name. Keep one of them.")
        return found[0] if found else None

    def read(self, path: PurePosixPath) -> bytes:
        try:
            with self._open(path) as file:
                data = file.read(limits.MOST_FILE_BYTES + 1)
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror or error}.") from None
        self._bytes_read += len(data)
        if len(data) > limits.MOST_FILE_BYTES:
            raise UserError(f"{path} is larger than {limits.megabytes(limits.MOST_FILE_BYTES)}. Split it.")
        if self._bytes_read > limits.MOST_BYTES_READ:
            raise UserError(
                f"{self.label} unpacks to more than {limits.megabytes(limits.MOST_BYTES_READ)}. Import it in parts."
            )
        return data

    def text(self, path: PurePosixPath) -> str:
        text = clean_text(decode_text(self.read(path), str(path)))
        if text.startswith(LFS_POINTER):
            raise UserError(f"{path} is only a Git LFS pointer. Clone the repository with LFS and import the folder.")
        return text


class Folder(Source):
    def __init__(self, root: Path, focus: str = "", label: str = "") -> None:
        super().__init__(label or str(root / focus), focus)
        self.root = root

    def _list(self) -> Iterator[str]:
        visited = set()
        for folder, folders, files in os.walk(self.root, onerror=_refuse_unreadable, followlinks=True):
            if (real := Path(folder).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not _is_clutter(name))
            for path in (Path(folder, name) for name in files if not _is_clutter(name)):
                # Opening a pipe would wait for ever.
                if path.is_file():
                    yield path.relative_to(self.root).as_posix()

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        return (self.root / path).open("rb")

    def widened_to(self, file_name: str) -> Source:
        asked = self.root / self.focus
        for folder in [asked, *asked.parents[:_LEVELS_UP]]:
            if (folder / file_name).is_file():
                return self if folder == asked else Folder(folder, asked.relative_to(folder).as_posix(), self.label)
        return self


def _refuse_unreadable(error: OSError) -> None:
    raise UserError(f"{error.filename} cannot be read: {error.strerror}.")


class File(Folder):
    """One file. A format may look at what lies around it, through `widened_to`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent, path.name)

    def _list(self) -> Iterator[str]:
        yield self.focus.name


class Upload(Source):
    """One file under the name that its sender gave it, with nothing around it."""

    def __init__(self, stored: Path, name: str) -> None:
        super().__init__(name)
        self.stored = stored

    def _list(self) -> Iterator[str]:
        yield self.label

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        return self.stored.open("rb")


class InMemory(Source):
    def __init__(self, files: Mapping[str, bytes], label: str) -> None:
        super().__init__(label)
        self.files = files

    def _list(self) -> Iterable[str]:
        return self.files

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        return io.BytesIO(self.files[str(path)])


class Zip(Source):
    def __init__(self, archive: zipfile.ZipFile, label: str, focus: str = "") -> None:
        super().__init__(label, focus)
        self.archive = archive
        self.members: dict[str, zipfile.ZipInfo] = {}

    def _list(self) -> Iterator[str]:
        for member in self.archive.infolist():
            name = _member_name(member)
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts:
                raise UserError(f"{self.label} holds {name[:100]}, a path that leads outside it. Zip the folder again.")
            if name.endswith("/") or stat.S_ISLNK(member.external_attr >> 16) or any(map(_is_clutter, path.parts)):
                continue
            if self.members.setdefault(str(path), member) is not member:
                raise UserError(f"{self.label} holds {path} twice. Zip the folder again.")
            yield str(path)

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        member = self.members[str(path)]
        if member.flag_bits & 1:
            raise UserError(f"{path} is locked with a password. Zip the folder again without one.")
        # Python puts no bound on what one read of the other methods unpacks.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{path} is compressed in an unusual way. Zip the folder again with ordinary settings.")
        return self.archive.open(member)

    def read(self, path: PurePosixPath) -> bytes:
        try:
            return super().read(path)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
            raise UserError(f"{path} is damaged in {self.label}. Download or zip it again.") from None


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:
        # macOS writes UTF-8 without saying so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


@contextlib.contextmanager
def opened_zip(path: Path, label: str, focus: str = "") -> Iterator[Source]:
    if path.stat().st_size > limits.MOST_ARCHIVE_BYTES:
        raise UserError(f"{label} is larger than {limits.megabytes(limits.MOST_ARCHIVE_BYTES)}. Zip only the data.")
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise UserError(f"{label} is not a whole zip file. Download or zip it again.") from None
    with archive:
        yield Zip(archive, label, focus)


@contextlib.contextmanager
def opened_upload(stored: Path, name: str) -> Iterator[Source]:
    if name.casefold().endswith(".zip"):
        with opened_zip(stored, name) as source:
            yield source
    else:
        yield Upload(stored, name)


@contextlib.contextmanager
def opened_path(path: Path) -> Iterator[Source]:
    path = path.expanduser().resolve()
    if path.is_dir():
        yield Folder(path)
    elif not path.is_file():
        raise UserError(f"There is no file or folder at {path}. Give a folder, a zip, a JSONL file or a git URL.")
    elif path.suffix.casefold() == ".zip":
        with opened_zip(path, str(path)) as source:
            yield source
    else:
        yield File(path)
