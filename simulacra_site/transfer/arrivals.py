"""Characters that have been read and checked, and the rules for storing them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from django.db import transaction

from characters.content import FUNCTIONS, Content, Question
from characters.models import Character, CharacterVersion
from characters.versions import digest_of, seal
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.text import counted, printable
from simulacra_site.transfer import limits
from simulacra_site.transfer.reports import Entry, Outcome, Report


@dataclass
class Arrival:
    content: Content
    credit: str = ""
    licence: str = ""
    oddities: list[str] = field(default_factory=list)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.content)

    @property
    def name(self) -> str:
        return self.content.profile.name


def require_sound(content: Content, where: str) -> None:
    """Refuse what would break a page or give a wrong score later."""
    if problem := next(_problems(content), None):
        raise UserError(f"{where}: {problem}. Mend it and import again.")


def _problems(content: Content) -> Iterator[str]:
    profile, story = content.profile, content.story
    if not printable(profile.name).strip() or len(profile.name) > limits.MOST_NAME_CHARACTERS:
        yield f"a name must have 1 to {limits.MOST_NAME_CHARACTERS} characters that can be seen"
    if not 0 <= profile.age <= 150:
        yield "the age must be from 0 to 150"
    if profile.ranking is not None and sorted(profile.ranking) != sorted(FUNCTIONS):
        yield f"the ranking must name each of {', '.join(FUNCTIONS)} once"
    if not story.words:
        yield "the life story is empty"
    for things, most, noun in (
        (story.paragraphs, limits.MOST_PARAGRAPHS, "paragraphs"),
        (content.memories, limits.MOST_MEMORIES, "memories"),
        (content.questions, limits.MOST_QUESTIONS, "questions"),
    ):
        if len(things) > most:
            yield f"a character may have at most {most:,} {noun}"
    if len(content.model_dump_json().encode()) > limits.MOST_CHARACTER_BYTES:
        yield f"a character may hold at most {limits.megabytes(limits.MOST_CHARACTER_BYTES)} of text"
    for noun, pointers in (
        ("chapter", [[chapter.first_paragraph] for chapter in story.chapters]),
        ("memory", [memory.paragraphs for memory in content.memories]),
        ("question", [question.paragraphs for question in content.questions]),
    ):
        for number, paragraphs in enumerate(pointers, 1):
            if not all(0 <= paragraph < len(story.paragraphs) for paragraph in paragraphs):
                yield f"{noun} {number} points to a paragraph that the story does not have"
    for number, question in enumerate(content.questions, 1):
        if problem := question_problem(question):
            yield f"question {number} {problem}"


def question_problem(question: Question) -> str | None:
    if question.kind == "cloze":
        return None if any(map(str.strip, question.accepted)) else "has no answer"
    if not 2 <= len(question.options) <= limits.MOST_OPTIONS:
        return f"must have 2 to {limits.MOST_OPTIONS} options"
    if not question.key:
        return "has no answer"
    if len(set(question.key)) < len(question.key):
        return "gives one answer twice"
    if not all(0 <= position < len(question.options) for position in question.key):
        return "has an answer that is not among its options"
    if question.kind == "single" and len(question.key) > 1:
        return "is single-choice but has several answers"
    return None


@dataclass
class Cast:
    """The characters of one import, and the oddities that concern them all."""

    source: str
    arrivals: list[Arrival]
    notes: list[str] = field(default_factory=list)

    @transaction.atomic
    def store(self, *, project: Project, user: User | None) -> Report:
        # Imports into one project take turns, so the second of two at once finds what the first stored.
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        here = list(
            CharacterVersion.objects.filter(character__project=project)
            .select_related("character")
            .defer("data", "oddities")
            .order_by("created_at")
        )
        known = {version.digest: version for version in here}
        known |= {version.digest: version for version in here if _is_current(version)}
        # A character that this import holds as it stands cannot also be the one that a namesake replaces.
        taken = {known[each.digest].character_id for each in self.arrivals if _is_kept(known.get(each.digest))}
        replaceable = [version for version in here if _is_replaceable(version) and version.character_id not in taken]
        names = {_name_key(version.character.name) for version in here}

        entries = []
        for arrival in self.arrivals:
            same = known.get(arrival.digest)
            if same and _is_kept(same):
                remark = "" if _is_current(same) else "A later version, made here, stays the current one."
                entries.append(_entry(arrival, same, "unchanged", remark))
                continue
            earlier = _take_namesake(replaceable, arrival)
            version = known[arrival.digest] = self._seal(arrival, earlier, project, user)
            is_namesake = not earlier and _name_key(arrival.name) in names
            remark = "Another character here has this name, and was left as it is." if is_namesake else ""
            entries.append(_entry(arrival, version, "updated" if earlier else "added", remark))
        return Report(source=self.source, kind="character", entries=entries, notes=self.notes)

    def _seal(
        self, arrival: Arrival, earlier: CharacterVersion | None, project: Project, user: User | None
    ) -> CharacterVersion:
        character = (
            earlier.character
            if earlier
            else Character.objects.create(project=project, name=arrival.name, created_by=user)
        )
        version = seal(
            character=character,
            content=arrival.content,
            status=CharacterVersion.Status.IMPORTED,
            credit=arrival.credit,
            licence=arrival.licence,
            source=self.source,
            oddities=[*arrival.oddities, *self.notes],
        )
        record_event("character imported", project=project, actor=user, target=character.pk, detail=self.source)
        return version


def _name_key(name: str) -> str:
    return " ".join(name.casefold().split())


def _is_current(version: CharacterVersion) -> bool:
    return version.character.current_version_id == version.pk


def _is_replaceable(version: CharacterVersion) -> bool:
    """Only what an import made may be succeeded by an import."""
    return _is_current(version) and version.status == CharacterVersion.Status.IMPORTED


def _is_kept(version: CharacterVersion | None) -> bool:
    """Importing an earlier version again brings it back, unless people have since approved a later one here."""
    if version is None:
        return False
    if _is_current(version):
        return True
    imported = CharacterVersion.Status.IMPORTED
    return not Character.objects.filter(pk=version.character_id, current_version__status=imported).exists()


def _take_namesake(replaceable: list[CharacterVersion], arrival: Arrival) -> CharacterVersion | None:
    for position, version in enumerate(replaceable):
        if _name_key(version.character.name) == _name_key(arrival.name):
            return replaceable.pop(position)
    return None


def _entry(arrival: Arrival, version: CharacterVersion, outcome: Outcome, remark: str) -> Entry:
    holds = (
        counted(version.story_words, "word"),
        counted(version.memory_count, "memory", "memories"),
        counted(version.question_count, "question"),
    )
    return Entry(
        id=version.character_id,
        name=arrival.name,
        outcome=outcome,
        version=version.number,
        url=f"{version.character.get_absolute_url()}?version={version.number}",
        holds=", ".join(holds),
        licence=version.licence,
        remark=remark,
        oddities=arrival.oddities,
    )
