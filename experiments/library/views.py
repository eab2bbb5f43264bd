"""The library's pages: what it holds, importing, one entry with its versions, and the questionnaire editor."""

from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from experiments.library import built_in, importing
from experiments.library.as_tables import table_of
from experiments.library.content import Content, Inventory
from experiments.library.editor import Editor
from experiments.library.fields import LibraryOptions, VersionField, chosen_version
from experiments.library.models import MOST_NAME_CHARACTERS, USED_BY, Entry, Kind, Version
from experiments.library.questionnaires import KINDS, Questionnaire
from experiments.library.shelf import SavedMeanwhile, latest_versions, save_edit, set_archived
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Project, Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.stats.scales import cronbach_alpha
from simulacra_site.tables import limits
from simulacra_site.tables.writer import write_csv, write_xlsx
from simulacra_site.text import clean_text, whole_number


class ImportForm(LibraryOptions):
    file = forms.FileField(
        label="A CSV, XLSX or Qualtrics QSF file",
        help_text=f"Up to {limits.MOST_BYTES // 10**6} MB.",
        error_messages={"required": "Choose a file first."},
    )
    name = forms.CharField(
        required=False,
        max_length=MOST_NAME_CHARACTERS,
        help_text="Empty takes the file's. Under a name that is here already, it becomes the next version.",
    )
    kind = forms.ChoiceField(
        label="What it holds",
        required=False,
        choices=[("", "Tell from its columns"), *((value, f"A {label}") for value, label in Kind.choices)],
    )
    answered = VersionField(
        Kind.INVENTORY,
        label="For a human reference: the inventory that the people answered",
        required=False,
        others={"": "Tell from the item codes", built_in.BUILT_IN: "The built-in inventory"},
    )

    def answered_inventory(self) -> tuple[Inventory, str] | None:
        if not (handle := self.cleaned_data["answered"]):
            return None
        if handle == built_in.BUILT_IN:
            return built_in.INVENTORY, built_in.INVENTORY_TITLE
        version = chosen_version(self.project, Kind.INVENTORY, handle)
        return version.content, version.entry.name


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    versions = list(latest_versions(request.project))
    shelves = {kind: [v for v in versions if v.entry.kind == kind and not v.entry.is_archived] for kind in Kind.values}
    archived = [each for each in versions if each.entry.is_archived]
    return render(request, "library/index.html", {"shelves": shelves, "archived": archived})


@allow(Role.RESEARCHER)
def upload(request: ProjectRequest) -> HttpResponse:
    form = ImportForm(submitted(request), request.FILES or None, project=request.project)
    if form.is_valid():
        try:
            return _announce(request, *_import(request, form))
        except UserError as error:
            form.add_error(None, f"Nothing was imported. {error}")
    return render(request, "library/import.html", {"form": form})


def _import(request: ProjectRequest, form: ImportForm) -> tuple[Version, bool]:
    data, answered = form.cleaned_data, form.answered_inventory()
    filename, kind = clean_text(data["file"].name), data["kind"] or (Kind.REFERENCE if answered else "")
    reading = importing.read_file(data["file"].read(limits.MOST_BYTES + 1), filename, kind=kind)
    if reading is None:
        raise UserError(f"The columns of {filename} do not show what it holds. Compare them with those below.")
    return importing.store(reading, project=request.project, by=request.user, name=data["name"], answered=answered)


def _announce(request: ProjectRequest, version: Version, is_new: bool) -> HttpResponse:
    outcome = f"Saved as version {version.number}." if is_new else f"It is the same as version {version.number}."
    messages.success(request, outcome)
    return redirect(version.entry)


def _opened(request: ProjectRequest, entry_id: UUID) -> Version:
    entry, number = get_object_or_404(request.project.library, pk=entry_id), request.GET.get("version", "")
    if not number:
        return entry.versions.latest("number")
    return get_object_or_404(entry.versions, number=whole_number(number))


@allow(Role.RESEARCHER)
def entry(request: ProjectRequest, entry_id: UUID) -> HttpResponse:
    version = _opened(request, entry_id)
    found, content = version.entry, version.content
    history = list(found.versions.select_related("saved_by").defer("data", "notes"))
    context = {"entry": found, "version": version, "content": content, "history": history}
    if found.kind == Kind.REFERENCE:
        context |= _of_reference(request.project, version)
    else:
        instrument, option = USED_BY[found.kind]
        context["run_url"] = _run_url(request.project, instrument, {option: version.handle})
        context["table"] = table_of(content)
    return render(request, "library/entry.html", context)


def _of_reference(project: Project, version: Version) -> dict[str, Any]:
    versions = Version.objects.filter(entry__project=project, entry__kind=Kind.INVENTORY).select_related("entry")
    inventories = [(built_in.BUILT_IN, built_in.INVENTORY), *((each.handle, each.content) for each in versions)]
    handle, inventory = next(each for each in inventories if each[1].wording == version.content.wording)
    traits = [
        (trait, keyed.mean(), keyed.mean(axis=1).std(ddof=1), cronbach_alpha(keyed).value)
        for trait, keyed in version.content.keyed(inventory).items()
    ]
    return {
        "traits": traits,
        "run_url": _run_url(project, "big-five", {"inventory": handle, "reference": version.handle}),
    }


def _run_url(project: Project, instrument: str, options: dict[str, str]) -> str:
    query = urlencode({f"option-{name}": value for name, value in options.items()})
    return f"{reverse('runs:design', args=[project.pk, instrument])}?{query}"


@allow(Role.RESEARCHER)
def download(request: ProjectRequest, entry_id: UUID) -> FileResponse:
    version = _opened(request, entry_id)
    return _file(request, version.content, slugify(version.entry.name) or version.entry.kind)


@allow(Role.RESEARCHER)
def example(request: ProjectRequest, kind: str) -> FileResponse:
    examples: dict[str, Content] = {
        each.KIND: each for each in (_example(), built_in.INVENTORY, built_in.PROTOTYPES, built_in.SCENARIOS)
    }
    if kind not in examples:
        raise Http404
    return _file(request, examples[kind], f"model-written-{kind}")


def _example() -> Questionnaire:
    reading = importing.read_file((Path(__file__).parent / "data" / "example.csv").read_bytes(), "example.csv")
    assert reading is not None and isinstance(reading.content, Questionnaire)
    return reading.content


def _file(request: ProjectRequest, content: Content, stem: str) -> FileResponse:
    suffix = "xlsx" if request.GET.get("as") == "xlsx" else "csv"
    data = write_xlsx(*table_of(content)) if suffix == "xlsx" else write_csv(*table_of(content))
    return FileResponse(BytesIO(data), as_attachment=True, filename=f"{stem}.{suffix}")


@allow(Role.RESEARCHER)
@require_POST
def archive(request: ProjectRequest, entry_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.library, pk=entry_id)
    set_archived(entry=found, archived="restore" not in request.POST)
    return redirect(found)


@allow(Role.RESEARCHER)
def edit(request: ProjectRequest, entry_id: UUID | None = None) -> HttpResponse:
    version = _opened(request, entry_id) if entry_id else None
    found = version.entry if version else None
    if found and found.kind != Kind.QUESTIONNAIRE:
        raise Http404
    if request.method == "POST":
        editor = Editor.posted(request.POST)
        if (action := request.POST.get("do", "")) != "save":
            editor.do(action)
        elif saved := _save(request, editor, found):
            return _announce(request, *saved)
    elif version:
        editor = Editor.of(version.content, name=version.entry.name, seen=version.entry.versions.count())
    else:
        editor = Editor.of(_example(), name="The borrowed bicycle", seen=0) if "example" in request.GET else Editor()
    context = {
        "entry": found,
        "editor": editor,
        "kinds": KINDS,
        "scales": sorted({card.scale for card in editor.cards} - {""}),
        "faulty": [number for number, card in enumerate(editor.cards, 1) if card.problems],
    }
    return render(request, "library/edit.html", context)


def _save(request: ProjectRequest, editor: Editor, found: Entry | None) -> tuple[Version, bool] | None:
    if (content := editor.checked()) is None:
        return None
    try:
        return save_edit(
            project=request.project, entry=found, seen=editor.seen, name=editor.name, content=content, by=request.user
        )
    except UserError as error:
        editor.problems.append(str(error))
        if isinstance(error, SavedMeanwhile):
            editor.seen = error.latest.number
        return None
