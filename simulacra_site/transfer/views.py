"""The pages for importing and exporting characters."""

from datetime import date
from uuid import UUID

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from simulacra_site.accounts.access import ProjectRequest, allow, even_if_archived
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.tables.streams import zip_pieces
from simulacra_site.transfer.exporting import exported_files
from simulacra_site.transfer.folders.views import zip_download
from simulacra_site.transfer.forms import ExportForm, RepositoryForm, UploadForm
from simulacra_site.transfer.importing import record_report_seen, start_import
from simulacra_site.transfer.models import Import

RECENT_IMPORTS = 10


@allow(Role.RESEARCHER)
def upload(request: ProjectRequest) -> HttpResponse:
    by_address = submitted(request, "url")
    sends_file = request.method == "POST" and by_address is None
    file_form = UploadForm(request.POST, request.FILES) if sends_file else UploadForm()
    url_form = RepositoryForm(by_address, user=request.user)
    if file_form.is_valid():
        return redirect(start_import(project=request.project, user=request.user, upload=file_form.cleaned_data["file"]))
    if url_form.is_valid():
        return redirect(start_import(project=request.project, user=request.user, url=url_form.cleaned_data["url"]))
    recent = request.project.imports.select_related("job", "started_by")[:RECENT_IMPORTS]
    return render(request, "transfer/upload.html", {"file_form": file_form, "url_form": url_form, "recent": recent})


@allow(Role.RESEARCHER)
def result(request: ProjectRequest, import_id: UUID) -> HttpResponse:
    found = get_object_or_404(Import.objects.select_related("job"), pk=import_id, project=request.project)
    if found.report:
        record_report_seen(found.report, project=request.project, user=request.user)
    context: dict[str, object] = {"import": found, "report": found.report, "job": found.job}
    if found.refusal and not found.is_upload:
        context["url_form"] = RepositoryForm(user=request.user, initial={"url": found.source})
    return render(request, "transfer/result.html", context)


@allow(Role.RESEARCHER)
@even_if_archived
def export(request: ProjectRequest) -> HttpResponseBase:
    form = ExportForm(submitted(request), project=request.project, ticked=request.GET.getlist("character"))
    if form.is_valid():
        chosen, layout = set(form.cleaned_data["characters"]), form.cleaned_data["layout"]
        versions = [version for key, version in form.versions.items() if key in chosen]
        try:
            files = exported_files(versions=versions, layout=layout, project=request.project, user=request.user)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return zip_download(zip_pieces(files), f"characters-{layout}-{date.today()}")
    licences = sorted({version.licence for version in form.versions.values()} - {""})
    return render(request, "transfer/export.html", {"form": form, "licences": licences})
