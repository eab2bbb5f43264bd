"""A run's or a study's folder, downloaded as a zip."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.transfer.folders.registry import KINDS
from simulacra_site.transfer.folders.writing import export_zip, folder_name


@allow(Role.RESEARCHER)
@require_GET
def zipped(request: ProjectRequest, kind: str, record_id: UUID) -> StreamingHttpResponse:
    if kind not in KINDS:
        raise Http404
    return folder_download(request, kind, get_object_or_404(KINDS[kind].records(request.project), pk=record_id))


def folder_download(request: ProjectRequest, kind: str, record: Any) -> StreamingHttpResponse:
    pieces = export_zip(kind=KINDS[kind], record=record, user=request.user)
    return zip_download(pieces, folder_name(KINDS[kind], record))


def zip_download(pieces: Iterable[bytes], stem: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{stem}.zip"'}
    return StreamingHttpResponse(pieces, "application/zip", headers=headers)
