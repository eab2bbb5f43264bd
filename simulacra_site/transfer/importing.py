"""Importing: at once for a command, and on a worker for the page, so that no one else waits."""

import asyncio
import functools
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item
from simulacra_site.jobs.tasks import Task
from simulacra_site.text import clean_text
from simulacra_site.transfer import limits
from simulacra_site.transfer.formats import Parcel, read_source
from simulacra_site.transfer.models import Import
from simulacra_site.transfer.reports import Report
from simulacra_site.transfer.repositories import Repository, is_git_url
from simulacra_site.transfer.sources import Source, opened_path, opened_upload


def import_from(location: str, *, project: Project, user: User | None) -> Report:
    return read_location(location).store(project=project, user=user)


def read_location(location: str) -> Parcel:
    """`location` is any path or git address, so it must come from someone who may read this machine's files."""
    if not location.strip():
        raise UserError("Say what to import: a folder, a zip, a JSONL file or a git URL.")
    with Repository.at(location).opened() if is_git_url(location) else opened_path(Path(location)) as source:
        return read_source(source)


def record_report_seen(report: Report, *, project: Project, user: User) -> None:
    """Oddities quote from profiles and stories."""
    quoted = [entry.id for entry in report.entries if entry.oddities]
    record_sightings(user=user, project=project, kind=Sighting.Kind.CHARACTER, targets=quoted)


def start_import(*, project: Project, user: User, upload: UploadedFile | None = None, url: str = "") -> Import:
    source = clean_text(upload.name or "upload") if upload else url
    request = Import(project=project, started_by=user, source=source, is_upload=upload is not None)
    try:
        if upload:
            request.upload_path.parent.mkdir(mode=0o700, exist_ok=True)
            with request.upload_path.open("wb") as file:
                file.writelines(upload.chunks())
        with transaction.atomic():
            request.job = start_job(
                ImportTask, project=project, title=f"Importing {source}", keys=[request.pk], started_by=user
            )
            request.save()
    except BaseException:
        request.upload_path.unlink(missing_ok=True)
        raise
    return request


def discard_stale_uploads() -> None:
    """A routine. The file of an import that was cancelled or has failed may hold someone's words."""
    for path in Path(settings.WORKSPACE.home, "uploads").glob("*-*-*-*-*"):
        with suppress(FileNotFoundError):
            if path.is_file() and time.time() - path.stat().st_mtime > limits.MOST_UPLOAD_SECONDS:
                path.unlink()


class ImportTask(Task):
    def load(self, items: Sequence[Item]) -> list[Import]:
        return [Import.objects.select_related("started_by").get(pk=item.key) for item in items]

    async def perform(self, item: Item, loaded: Import) -> Parcel | UserError:
        return await asyncio.to_thread(_read, loaded)

    def store(self, results: Sequence[tuple[Item, Parcel | UserError]]) -> None:
        for item, outcome in results:
            request = Import.objects.get(pk=item.key)
            try:
                if isinstance(outcome, UserError):
                    raise outcome
                report = outcome.store(project=request.project, user=request.started_by)
                request.result = report.model_dump(mode="json")
            except UserError as refusal:
                request.refusal = clean_text(str(refusal))
            request.save(update_fields=["refusal", "result"])
            transaction.on_commit(functools.partial(request.upload_path.unlink, missing_ok=True))


def _read(request: Import) -> Parcel | UserError:
    """Broken data is an answer, not a failure: trying again would change nothing."""
    try:
        with _opened(request) as source:
            return read_source(source)
    except UserError as refusal:
        return refusal


def _opened(request: Import) -> AbstractContextManager[Source]:
    if not request.is_upload:
        return Repository.at(request.source, asked_by=request.started_by).opened()
    if not request.upload_path.exists():
        raise UserError(f"The worker cannot find {request.source} in its workspace. Upload it again.")
    return opened_upload(request.upload_path, request.source)
