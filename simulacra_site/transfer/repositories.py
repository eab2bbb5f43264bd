"""Fetching a git repository as a source: no checkout, no prompt, and bounds on time and size."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from django.conf import settings

from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.transfer import limits
from simulacra_site.transfer.sources import Source, opened_zip

WEB_PROTOCOLS = ("https", "http")
ALL_PROTOCOLS = (*WEB_PROTOCOLS, "ssh", "git", "file")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_SSH_SHORTHAND = re.compile(r"\w[\w.-]*@\w[\w.-]*:")
_SECRET = re.compile(r"(?<=://)[^/\s]*@")
# The address of a folder as GitHub and GitLab show it.
_FOLDER_PAGE = re.compile(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/([^/]+)/?(.*)")
_POLL_SECONDS = 0.1


def is_git_url(text: str) -> bool:
    return bool(_SCHEME.match(text) or _SSH_SHORTHAND.match(text))


def without_secrets(text: str) -> str:
    return _SECRET.sub("", text)


@dataclass(frozen=True)
class Repository:
    url: str
    branch: str = ""
    folder: str = ""
    # True for an address typed into a page, which must not borrow the server's own git credentials.
    from_page: bool = False

    @classmethod
    def at(cls, address: str, *, asked_by: User | None = None) -> "Repository":
        """`asked_by` is whoever typed it into a page. Without them, it comes from someone at the server itself."""
        from_page = asked_by is not None
        protocols = WEB_PROTOCOLS if from_page else ALL_PROTOCOLS
        scheme = _SCHEME.match(address)
        protocol = scheme[1].lower() if scheme else "ssh" if _SSH_SHORTHAND.match(address) else ""
        if protocol not in protocols:
            raise UserError(f"A git address must begin with {' or '.join(f'{each}://' for each in protocols)}.")
        if not address.isprintable() or (protocol != "file" and " " in address):
            raise UserError("A git address cannot hold spaces or line breaks. Copy it again.")
        if scheme and protocol != "file" and not _names_a_host(address):
            raise UserError("That git address names no server. Copy it again.")
        if from_page and _SECRET.search(address):
            raise UserError("Leave the user name and password out. For a private repository, upload its zip.")
        if asked_by and not asked_by.is_administrator:
            _require_listed_host(address)
        if protocol in WEB_PROTOCOLS:
            address = protocol + re.split("[?#]", address)[0][len(protocol) :]
            if page := _FOLDER_PAGE.fullmatch(address):
                return cls(page[1], unquote(page[2]), unquote(page[3]), from_page)
        return cls(address, from_page=from_page)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Source]:
        if not shutil.which("git"):
            raise UserError("git is not installed. Install it, or download the repository as a zip and import that.")
        with tempfile.TemporaryDirectory(prefix="simulacra-import-") as scratch:
            git = _Git(Path(scratch), self)
            try:
                self._clone(git, self.url)
            except _Moved:
                # The one redirect that is usual: GitLab's, from the address of a repository's page.
                self._clone(git, f"{self.url.rstrip('/').removesuffix('.git')}.git")
            commit = git.run(["--git-dir=clone", "rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--"])
            if not commit:
                raise UserError(f"{git.label} has no commit on its default branch, so there is nothing to import.")
            git.run(["--git-dir=clone", "archive", "--format=zip", "-1", "--output=files.zip", commit])
            with opened_zip(git.folder / "files.zip", f"{git.label} at {commit[:12]}", self.folder) as source:
                yield source

    def _clone(self, git: "_Git", url: str) -> None:
        # A redirect could lead from a listed host to any other.
        options = ["-c", "http.followRedirects=false"] if self.from_page else []
        branch = [f"--branch={self.branch}"] if self.branch else []
        clone = [*options, "clone", "--bare", "--quiet", "--template=", "--single-branch", *branch]
        try:
            git.run([*clone, "--depth=1", "--", url, "clone"])
        except UserError as error:
            # A plain file server cannot send only the newest commit.
            if "shallow" not in str(error):
                raise
            git.run([*clone, "--", url, "clone"])


class _Moved(UserError):
    pass


def _require_listed_host(address: str) -> None:
    """The server may reach machines that a researcher may not. Matched as text, which git cannot read differently."""
    origins = [f"{'' if '://' in host else 'https://'}{host.rstrip('/')}/" for host in settings.GIT_HOSTS]
    if not address.lower().startswith(tuple(origin.lower() for origin in origins)):
        raise UserError(
            f"This server fetches only from {', '.join(origins) or 'where an administrator asks it to'}. Upload the "
            "repository's zip, or ask an administrator to add its host to SIMULACRA_GIT_HOSTS."
        )


def _names_a_host(address: str) -> bool:
    try:
        return bool(re.match(r"[\w:]", urlsplit(address).hostname or ""))
    except ValueError:
        return False


class _Git:
    def __init__(self, folder: Path, repository: Repository) -> None:
        self.folder = folder
        self.label = without_secrets(repository.url)
        self.deadline = time.monotonic() + limits.MOST_GIT_SECONDS
        inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
        self.environment = {
            **inherited,
            "GIT_ALLOW_PROTOCOL": ":".join(WEB_PROTOCOLS if repository.from_page else ALL_PROTOCOLS),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_LFS_SKIP_SMUDGE": "1",
            "GIT_ASKPASS": "",
            "LC_ALL": "C",
        }
        if repository.from_page:
            self.environment |= {"HOME": str(folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(self, arguments: Sequence[str]) -> str:
        output, errors = self.folder / "output", self.folder / "errors"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            self._wait_for(process)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode:
            cause = _cause(errors.read_text(errors="replace"))
            if re.search(r"returned error: 30\d", cause):
                raise _Moved(f"{self.label} has moved. Open it in your browser, and copy the address that it leads to.")
            raise UserError(
                f"{self.label} could not be fetched: {cause}. "
                "Check the address, or download the repository as a zip and import that."
            )
        return output.read_text().strip()

    def _wait_for(self, process: subprocess.Popen[bytes]) -> None:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            # The clone and its zip lie side by side.
            if self._bytes_on_disk() > 2 * limits.MOST_ARCHIVE_BYTES:
                size = limits.megabytes(limits.MOST_ARCHIVE_BYTES)
                raise UserError(f"{self.label} is larger than {size}. Clone it yourself and import the data's folder.")
            if process.returncode is not None:
                return
            if time.monotonic() > self.deadline:
                raise UserError(
                    f"{self.label} was not fetched within {limits.MOST_GIT_SECONDS} seconds. "
                    "Try again, or download it as a zip and import that."
                )

    def _bytes_on_disk(self) -> int:
        size = 0
        for folder, _, files in os.walk(self.folder):
            for name in files:
                # git renames its files as it goes.
                with contextlib.suppress(FileNotFoundError):
                    size += Path(folder, name).stat().st_size
        return size


def _cause(errors: str) -> str:
    """Only git's own words: what a server said could be anything."""
    if "could not read Username" in errors or "Authentication failed" in errors:
        return "it does not exist, or it is private"
    lines = [line.removeprefix("fatal: ") for line in errors.splitlines() if line.startswith("fatal: ")]
    return without_secrets(lines[0])[:300].rstrip(". ") if lines else "git gave no reason"
