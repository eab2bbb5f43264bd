"""Reading, editing, importing and downloading a project's pools."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from characters.content import FUNCTION_NAMES
from characters.workshop.forms import LinesForm
from characters.workshop.models import PoolVersion
from characters.workshop.pool_data import LISTS
from characters.workshop.pool_versions import current_version, edit_pools, import_pools, return_to
from characters.workshop.views.finding import as_id
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted

MOST_UPLOADED_BYTES = 100_000_000
RANKS = ["Rank 1: at its strongest", *(f"Rank {rank}" for rank in range(2, 8)), "Rank 8: absent"]


@allow(Role.RESEARCHER)
def pools(request: ProjectRequest) -> HttpResponse:
    current = current_version(request.project)
    versions = PoolVersion.objects.filter(project=request.project)
    if request.method == "POST":
        try:
            if "return_to" in request.POST:
                earlier = get_object_or_404(versions, pk=as_id(request.POST["return_to"]))
                _announce(request, return_to(version=earlier, by=request.user), current)
            else:
                imported = import_pools(project=request.project, by=request.user, files=_uploads(request))
                _announce(request, imported, current)
        except UserError as error:
            messages.error(request, f"Nothing was changed. {error}")
        return redirect(current)
    data = current.pools
    history = versions.defer("data").select_related("created_by").order_by("-number")
    context = {
        "version": current,
        "lists": [
            *((name, label, len(getattr(data, name))) for name, (label, _) in LISTS.items()),
            ("given_names", "Given names", sum(map(len, data.given_names.values()))),
        ],
        "traits": [(key, name, sum(map(len, data.traits[key]))) for key, name in FUNCTION_NAMES.items()],
        "page": Paginator(history, 20).get_page(request.GET.get("page")),
    }
    return render(request, "workshop/pools.html", context)


def _uploads(request: ProjectRequest) -> dict[str, bytes]:
    files = request.FILES.getlist("files")
    if sum(file.size or 0 for file in files) > MOST_UPLOADED_BYTES:
        raise UserError(f"The files come to more than {MOST_UPLOADED_BYTES // 10**6} MB. Give only the pools.")
    return {file.name or "": file.read() for file in files}


def _announce(request: ProjectRequest, version: PoolVersion, before: PoolVersion) -> None:
    if version == before:
        messages.info(request, "The pools were like that already, so nothing changed.")
    else:
        messages.success(request, f"{version.note} New draws use version {version.number}.")


@allow(Role.RESEARCHER)
def edit_pool(request: ProjectRequest, name: str) -> HttpResponse:
    current = current_version(request.project)
    data = current.pools
    if name in LISTS:
        title, lists = LISTS[name][0], {LISTS[name][0]: getattr(data, name)}
    elif name in FUNCTION_NAMES:
        title, lists = f"{FUNCTION_NAMES[name]} ({name})", dict(zip(RANKS, data.traits[name], strict=True))
    elif name == "given_names":
        title, lists = "Given names", {key: data.given_names.get(key, []) for key in [*data.genders, *data.given_names]}
    else:
        raise Http404
    form = LinesForm(submitted(request), lists=lists, seen=current.number)
    if form.is_valid():
        try:
            changes, seen = _changes(name, form.lists), form.cleaned_data["seen"]
            _announce(
                request, edit_pools(project=request.project, by=request.user, changes=changes, seen=seen), current
            )
            return redirect(current)
        except UserError as error:
            form.add_error(None, str(error))
            form.data = {**request.POST.dict(), "seen": current.number}
    return render(request, "workshop/edit_pool.html", {"title": title, "form": form})


def _changes(name: str, lists: dict[str, list[str]]) -> dict[str, Any]:
    if name in FUNCTION_NAMES:
        return {"traits": {name: list(lists.values())}}
    return {name: lists if name == "given_names" else lists[LISTS[name][0]]}


@allow(Role.RESEARCHER)
def download_pools(request: ProjectRequest, number: int) -> HttpResponse:
    version = get_object_or_404(PoolVersion, project=request.project, number=number)
    return JsonResponse(
        version.pools.model_dump(),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": f'attachment; filename="pools-{number}.json"'},
    )
