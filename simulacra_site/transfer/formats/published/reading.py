"""Finding a data set in a source, and putting each of its characters together."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TypeVar

from characters.content import Content
from characters.published_traits import TraitLookup, read_traits
from simulacra_site.documents import parse_json, validated
from simulacra_site.errors import UserError
from simulacra_site.transfer import limits
from simulacra_site.transfer.arrivals import Arrival, Cast, require_sound
from simulacra_site.transfer.credits import credit_and_licence
from simulacra_site.transfer.formats.published import layout
from simulacra_site.transfer.formats.published.exactness import made_exact
from simulacra_site.transfer.formats.published.layout import BiographyEntry, ProfileEntry, Supplement
from simulacra_site.transfer.formats.published.profiles import read_profile
from simulacra_site.transfer.formats.published.questions import read_questions
from simulacra_site.transfer.formats.published.stories import read_memories, read_story
from simulacra_site.transfer.oddities import age_oddities, shortened, text_oddities
from simulacra_site.transfer.sources import Source, path_key

Listed = TypeVar("Listed", ProfileEntry, BiographyEntry)
_PARTS = (layout.STORIES, layout.MEMORIES, layout.QUESTIONS)
_PART_KEYS = frozenset(map(path_key, _PARTS))


def read(source: Source) -> Cast | None:
    wider = source.widened_to(layout.PROFILES)
    # A folder or file that merely lies beside a data set is not a part of it.
    if wider is not source and _is_part_of_a_set(wider.focus):
        source = wider
    root = _root_in(source)
    return None if root is None else DataSet(source, root).cast()


def _is_part_of_a_set(inside: PurePosixPath) -> bool:
    own = (*_PARTS, layout.PROFILES, layout.BIOGRAPHIES, layout.SUPPLEMENT, layout.TRAITS.split("/")[0])
    return not inside.parts or path_key(inside.parts[0]) in map(path_key, own)


def _root_in(source: Source) -> PurePosixPath | None:
    marks = (layout.PROFILES, layout.BIOGRAPHIES)
    everywhere = sorted({path.parent for path in source.paths if path_key(path.name) in marks})
    roots = [
        root
        for root in everywhere
        if root.is_relative_to(source.focus)
        or (source.focus.is_relative_to(root) and _is_part_of_a_set(source.focus.relative_to(root)))
    ]
    if len(roots) > 1:
        raise UserError(
            f"{source.label} holds more than one data set: {roots[0]} and {roots[1]}. Import one at a time."
        )
    return roots[0] if roots else None


class DataSet:
    def __init__(self, source: Source, root: PurePosixPath) -> None:
        self.source = source
        self.root = root
        self.profiles = self._listed(layout.PROFILES, ProfileEntry)
        self.biographies = self._listed(layout.BIOGRAPHIES, BiographyEntry)
        self.pool = self._pool()
        self.supplements = self._supplements()
        self.folders = {
            path_key(path.parent.name): path.parent.name
            for path in source.paths
            if path.parent.parent.parent == root and path_key(path.parent.parent.name) in _PART_KEYS
        }

    def cast(self) -> Cast:
        owners = self._owners()
        present = [key for folder, key in owners.items() if folder in self.folders]
        notes = list(self._notes(owners))
        if (asked := self._folder_asked_for()) is not None:
            if path_key(asked) not in owners:
                raise UserError(f"No character in {self.root / layout.BIOGRAPHIES} is called “{asked}”.")
            present = [key for key in present if key == owners[path_key(asked)]]
        else:
            self._refuse_misnamed(owners)
        if not present:
            raise UserError(
                f"{self.root / layout.STORIES} has no folder for any character in {layout.BIOGRAPHIES}. "
                "Import the whole data set, with its stories."
            )
        arrivals = [self._arrival(key) for key in present]
        return Cast(self.source.label, arrivals, notes + age_oddities([each.content.profile for each in arrivals]))

    def content_as_written(self, key: str, oddities: list[str]) -> tuple[Content, list[str]]:
        """From the published files alone, with the keys of the memories."""
        biography = self.biographies[key]
        if key not in self.profiles:
            raise UserError(
                f"{self.root / layout.PROFILES} has no profile with ID {biography.id}, which {layout.BIOGRAPHIES} "
                f"gives to {biography.name}. Add it and import again."
            )
        stories, memories, questions = (self.root / part / _folder_of(biography) for part in _PARTS)
        profile = read_profile(self.profiles[key], biography, self.pool, oddities)
        story = read_story(self.source, stories, oddities)
        remembered = read_memories(self.source, memories, story, oddities)
        content = Content(
            profile=profile,
            biography=biography.content,
            story=story.story,
            memories=list(remembered.values()),
            questions=read_questions(self.source, questions, oddities),
        )
        return content, list(remembered)

    def _arrival(self, key: str) -> Arrival:
        oddities: list[str] = []
        content, memory_keys = self.content_as_written(key, oddities)
        supplement = self.supplements.get(key, Supplement())
        if supplement.exact:
            content = made_exact(content, supplement.exact, f"{self.root / layout.SUPPLEMENT}, ID {key}")
        require_sound(content, f"{shortened(content.profile.name, 60)} (ID {self.biographies[key].id})")
        credit, licence = credit_and_licence(content.profile, credit=supplement.credit, licence=supplement.licence)
        keys = memory_keys if len(memory_keys) == len(content.memories) else []
        return Arrival(content, credit, licence, oddities + text_oddities(content, keys))

    def _listed(self, name: str, shape: type[Listed]) -> dict[str, Listed]:
        path = self.source.find(self.root / name)
        if path is None:
            raise UserError(f"{self.root / name} is missing. Import the whole data set, as a folder or a zip.")
        written = parse_json(self.source.text(path), path)
        if not isinstance(written, list) or not written:
            raise UserError(f"{path} should be a list of characters, in square brackets. Mend it and import again.")
        if len(written) > limits.MOST_CHARACTERS:
            raise UserError(f"{path} lists more than {limits.MOST_CHARACTERS:,} characters. Import them in parts.")
        entries: dict[str, Listed] = {}
        for number, value in enumerate(written, 1):
            entry = validated(shape, value, f"{path}, entry {number}")
            if entries.setdefault(id_key(entry.id), entry) is not entry:
                raise UserError(f"{path} gives the ID {entry.id} to two characters. Give each its own.")
        return entries

    def _pool(self) -> TraitLookup | None:
        path = self.source.find(self.root / layout.TRAITS)
        if path is None:
            return None
        text = self.source.text(path)
        try:
            return TraitLookup(read_traits(text))
        except UserError as error:
            raise UserError(f"{path}: {error}") from None

    def _supplements(self) -> dict[str, Supplement]:
        path = self.source.find(self.root / layout.SUPPLEMENT)
        written = parse_json(self.source.text(path), path) if path else {}
        if not isinstance(written, dict):
            raise UserError(f"{path} should list characters by ID. Restore it from the export.")
        return {id_key(key): validated(Supplement, value, f"{path}, ID {key}") for key, value in written.items()}

    def _owners(self) -> dict[str, str]:
        """The ID of the character that each folder name stands for."""
        owners: dict[str, str] = {}
        for key, biography in self.biographies.items():
            if owners.setdefault(path_key(_folder_of(biography)), key) != key:
                raise UserError(
                    f"{self.root / layout.BIOGRAPHIES} has two characters called {biography.name}, who would share "
                    "their folders. Rename one."
                )
        return owners

    def _refuse_misnamed(self, owners: dict[str, str]) -> None:
        """A character with no folders, beside folders with no character, is a slip and not a subset."""
        homeless = [self.biographies[key].name for folder, key in owners.items() if folder not in self.folders]
        unowned = [name for folder, name in self.folders.items() if folder not in owners]
        if homeless and unowned:
            raise UserError(
                f"{self.root / layout.BIOGRAPHIES} has “{shortened(homeless[0])}”, who has no folders, and the folder "
                f"“{unowned[0]}” belongs to no one. Folders go by the biography's name: make the two agree."
            )

    def _folder_asked_for(self) -> str | None:
        inside = self.source.focus.parts[len(self.root.parts) :]
        is_folder = len(inside) > 1 and not self.source.find(self.root.joinpath(*inside[:2]))
        return inside[1] if is_folder and path_key(inside[0]) in _PART_KEYS else None

    def _notes(self, owners: dict[str, str]) -> Iterator[str]:
        absent = [self.biographies[key].name for folder, key in owners.items() if folder not in self.folders]
        lists = {
            "Left out, having a biography but no folders": absent,
            "Left out, having a profile but no biography": [
                profile.name for key, profile in self.profiles.items() if key not in self.biographies
            ],
            "Left out, having folders but no biography of that name": [
                name for folder, name in self.folders.items() if folder not in owners
            ],
        }
        for part in _PARTS:
            what = "Template or other files" if part == layout.QUESTIONS else "Files"
            lists[f"{what} beside the characters' folders in {part}, not read"] = [
                path.name for path in self.source.files_in(self.root / part)
            ]
        yield from (f"{what}: {shortened(', '.join(names), 400)}." for what, names in lists.items() if names)


def id_key(written: str) -> str:
    """A spreadsheet turns "001" into 1."""
    return written.lstrip("0") or "0"


def _folder_of(biography: BiographyEntry) -> str:
    return biography.folder or " ".join(biography.name.split())
