"""Writing characters in the published layout, so that the published code and an import can both read them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Any

from characters.content import Content, Profile, Question, Story
from characters.models import CharacterVersion
from simulacra_site.text import one_line
from simulacra_site.transfer.folders.kinds import File
from simulacra_site.transfer.formats.published import layout
from simulacra_site.transfer.formats.published.exactness import exact_parts
from simulacra_site.transfer.formats.published.reading import DataSet, id_key
from simulacra_site.transfer.sources import LFS_POINTER, InMemory, path_key

# What some file system refuses in a name, or takes for a path.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[.~\s]+|[.\s]+$')
_RESERVED = re.compile(r"(con|prn|aux|nul|null|com\d|lpt\d|__\w+|node_modules|thumbs|desktop)(\..*)?", re.IGNORECASE)
_FOLDER_BYTES = 120
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ufeff]")
# A reader would find no paragraph on such a line, and shift the numbers of those that follow.
_NO_PARAGRAPH = re.compile(rf"$|{layout.CHAPTER_MARK}|{re.escape(LFS_POINTER)}", re.IGNORECASE)


def published_files(versions: Sequence[CharacterVersion]) -> Iterator[File]:
    """A character's files are made as they are read. The lists of all the characters come last."""
    profiles, biographies, supplements = [], [], {}
    taken: set[str] = set()
    for number, version in enumerate(versions, 1):
        identifier, content = f"{number:03}", _content(version)
        folder = _free_folder(content.profile.name, taken)
        profiles.append(_profile(identifier, content.profile))
        biographies.append(_biography(identifier, content, folder))
        own = dict(_own_files(content, folder))
        alone = own | {layout.PROFILES: _json(profiles[-1:]), layout.BIOGRAPHIES: _json(biographies[-1:])}
        exact = exact_parts(true=content, as_read=_read_back(alone, identifier, content.profile.name))
        supplement = layout.Supplement(credit=version.credit, licence=version.licence, exact=exact)
        supplements[identifier] = supplement.model_dump()
        yield from ((name, [data]) for name, data in own.items())
    lists = {layout.PROFILES: profiles, layout.BIOGRAPHIES: biographies, layout.SUPPLEMENT: supplements}
    yield from ((name, [_json(each)]) for name, each in lists.items())


def _content(version: CharacterVersion) -> Content:
    """Not `version.content`, which would keep every story in memory until the end."""
    return Content.model_validate(CharacterVersion.objects.values_list("data", flat=True).get(pk=version.pk))


def _read_back(files: dict[str, bytes], identifier: str, name: str) -> Content:
    return DataSet(InMemory(files, name), PurePosixPath()).content_as_written(id_key(identifier), [])[0]


def _free_folder(name: str, taken: set[str]) -> str:
    stem = _UNSAFE.sub("_", one_line(name).encode()[:_FOLDER_BYTES].decode(errors="ignore"))
    stem = f"_ {stem}" if _RESERVED.fullmatch(stem) else stem
    folder, copy = stem, 1
    while path_key(folder) in taken:
        copy += 1
        folder = f"{stem} ({copy})"
    taken.add(path_key(folder))
    return folder


def _json(value: Any) -> bytes:
    # ASCII, because the published code opens these files in the system's own encoding.
    return (json.dumps(value, indent=4) + "\n").encode()


def _never_blank(text: str) -> str:
    """For a part that a reader insists on. The supplement keeps what it really is."""
    return text if layout.meaning_of(text) else f"… {text}"


def _bullets(traits: Sequence[str]) -> str:
    return " ".join(f"- {trait}" for trait in traits)


def _profile(identifier: str, profile: Profile) -> dict[str, Any]:
    return {
        "ID": identifier,
        "Gender": profile.gender,
        "Name": profile.name,
        "Age": profile.age,
        "Date_of_birth": profile.birth_date,
        "Photo": "NULL",
        "Occupation": profile.occupation,
        "Traits": _bullets(profile.traits),
        "Hobbies": ", ".join(profile.hobbies),
        "Family": profile.family,
        "Education": profile.education,
        "Short-term_goals": ", ".join(profile.short_term_goals),
        "Long-term_goal": profile.long_term_goal,
        "Ranking": profile.ranking,
    }


def _biography(identifier: str, content: Content, folder: str) -> dict[str, Any]:
    profile = content.profile
    basics = []
    for field, label in layout.BASIC_LABELS.items():
        value = getattr(profile, field)
        basics.append(f"{label}: '{', '.join(value)}'" if isinstance(value, list) else f"{label}: {value}")
    return {
        "ID": identifier,
        "Name": _never_blank(profile.name),
        "Personality_traits": _bullets(profile.traits),
        "Basic_infos": f'""\n{", ".join(basics)}.\n""\n',
        "Extra": {},
        "Content": content.biography,
        **({"Folder": folder} if folder != profile.name else {}),
    }


def _own_files(content: Content, folder: str) -> Iterator[tuple[str, bytes]]:
    yield f"{layout.STORIES}/{folder}/{folder}.txt", _story(content.story, titled=False)
    if content.story.chapters:
        yield f"{layout.STORIES}/{folder}/{folder}{layout.TITLED}", _story(content.story, titled=True)

    memories = {f"{number:03}": memory for number, memory in enumerate(content.memories, 1)}
    whole = {
        key: {
            "Memory_Summary": memory.summary,
            "Memory": {"Memory Content": memory.content, "Thinking": memory.thinking, "Emotion": memory.emotion},
            "Paragraphs": memory.paragraphs,
        }
        for key, memory in memories.items()
    }
    yield f"{layout.MEMORIES}/{folder}/{layout.LONG_MEMORY}", _json(whole)
    yield f"{layout.MEMORIES}/{folder}/{layout.MEMORY_INDEX}", _json({key: m.summary for key, m in memories.items()})

    for kind, name in layout.QUESTION_TYPES.items():
        entries = [_question(each, position) for position, each in enumerate(content.questions) if each.kind == kind]
        yield f"{layout.QUESTIONS}/{folder}/{name}.json", _json(entries)


def _story(story: Story, *, titled: bool) -> bytes:
    titles = {chapter.first_paragraph: chapter.title for chapter in story.chapters if titled}
    lines = []
    for index, paragraph in enumerate(story.paragraphs):
        if index in titles:
            lines.append(f"{layout.CHAPTER_MARK} {_as_line(one_line(titles[index]))}")
        line = _as_line(paragraph)
        lines.append(f"… {line}" if _NO_PARAGRAPH.match(line) else line)
    return "\n".join(lines).encode()


def _as_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", _NOT_TEXT.sub(" ", text)).strip()


def _question(question: Question, position: int) -> dict[str, Any]:
    options = [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, question.options, strict=False)]
    is_cloze = question.kind == "cloze"
    answer = list(map(_never_blank, question.accepted)) if is_cloze else [ascii_uppercase[n] for n in question.key]
    return {
        "type": layout.QUESTION_TYPES[question.kind],
        "question": _never_blank(question.text),
        "options": [""] if is_cloze else options,
        "answer": answer,
        "paragraphs": question.paragraphs,
        "position": position,
    }
