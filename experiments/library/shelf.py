"""Saving to the library, and finding what is in it."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery

from characters.interviews.models import Answer
from experiments.library.content import Content
from experiments.library.models import MOST_NAME_CHARACTERS, Entry, Version
from experiments.library.questionnaires import Questionnaire
from experiments.validation.batteries import library_name
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, whole_number


class SavedMeanwhile(UserError):
    def __init__(self, latest: Version) -> None:
        super().__init__(
            f"{latest.saved_by or 'Someone'} saved version {latest.number} while you were editing. Nothing of yours "
            "is lost: save again to put it after theirs, which stays in the history."
        )
        self.latest = latest


def versions_of(project: Project, kind: str = "") -> QuerySet[Version]:
    versions = Version.objects.filter(entry__project=project).select_related("entry").defer("data", "notes")
    return (versions.filter(entry__kind=kind) if kind else versions).order_by("entry__name", "-number")


def latest_versions(project: Project, kind: str = "") -> QuerySet[Version]:
    latest = Version.objects.filter(entry=OuterRef("entry")).order_by("-number").values("number")[:1]
    return versions_of(project, kind).filter(number=Subquery(latest))


def offered(project: Project, kind: str) -> QuerySet[Version]:
    return latest_versions(project, kind).filter(entry__is_archived=False)


def find_version(project: Project, kind: str, handle: str) -> Version | None:
    """By name for the latest version, or as name@number."""
    handle, versions = _tidy(handle), versions_of(project, kind)
    name, _, number = handle.rpartition("@")
    if name and whole_number(number) is not None:
        return versions.filter(entry__name__iexact=name, number=int(number)).first()
    return versions.filter(entry__name__iexact=handle).first()


@transaction.atomic
def save_version(
    *, project: Project, name: str, content: Content, by: User | None, source: str = "", notes: Sequence[str] = ()
) -> tuple[Version, bool]:
    """The next version of the entry of that name, and True; or the latest and False, if nothing differs."""
    if isinstance(content, Questionnaire) and (problem := next(content.problems(), None)):
        raise UserError(problem[1])
    _take_turn(project)
    name, data = checked_name(name), content.model_dump(mode="json")
    entry, _ = Entry.objects.get_or_create(
        project=project, kind=content.KIND, name__iexact=name, defaults={"name": name}
    )
    set_archived(entry=entry, archived=False)
    latest = entry.versions.first()
    if latest and latest.data == data:
        return latest, False
    version = entry.versions.create(
        number=latest.number + 1 if latest else 1,
        data=data,
        holds=content.holds,
        source=clean_text(source),
        notes=list(notes),
        saved_by=by,
    )
    record_event("library version saved", project=project, actor=by, target=entry.pk, detail=str(version))
    return version, True


@transaction.atomic
def save_edit(
    *, project: Project, entry: Entry | None, seen: int, name: str, content: Questionnaire, by: User
) -> tuple[Version, bool]:
    """From the editor, which never takes over another entry's name or passes over a colleague's version unawares."""
    _take_turn(project)
    name = checked_name(name)
    namesake = project.library.filter(kind=content.KIND, name__iexact=name).first()
    if namesake and namesake != entry:
        raise UserError(f"Another questionnaire is called “{namesake.name}”. Give this one a name of its own.")
    if entry:
        latest = entry.versions.latest("number")
        if latest.number != seen:
            raise SavedMeanwhile(latest)
        if name != entry.name and _is_put_to_people(entry):
            raise UserError(f"People’s answers are stored under “{entry.name}”, so it has to keep that name.")
        Entry.objects.filter(pk=entry.pk).update(name=name)
    return save_version(project=project, name=name, content=content, by=by)


def _is_put_to_people(entry: Entry) -> bool:
    """A survey goes on storing answers under the name that it began with."""
    battery = library_name(entry.name)
    return (
        Answer.objects.filter(participant__project=entry.project_id, instrument=battery).exists()
        or entry.project.surveys.filter(parts__battery=battery).exists()
    )


def set_archived(*, entry: Entry, archived: bool) -> None:
    entry.is_archived = archived
    entry.save(update_fields=["is_archived"])


def checked_name(name: str) -> str:
    name = _tidy(name)
    if not 0 < len(name) <= MOST_NAME_CHARACTERS:
        raise UserError(f"Give it a name of up to {MOST_NAME_CHARACTERS} characters.")
    if "@" in name and name.rpartition("@")[2].isdecimal():
        raise UserError("A name cannot end in @ and a number, which is how a version is named. Change it.")
    return name


def _tidy(name: str) -> str:
    return " ".join(clean_text(name).split())


def _take_turn(project: Project) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
