"""A life story, one paragraph to a line, and the memories that were made from it."""

import math
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from characters.content import Chapter, Memory, Story
from simulacra_site.documents import parse_json, validated
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.transfer.formats.published import layout
from simulacra_site.transfer.oddities import shortened
from simulacra_site.transfer.sources import Source

_CHAPTER = re.compile(rf"{layout.CHAPTER_MARK}\s*(.*)", re.IGNORECASE)
_SENTENCE_END = tuple(".!?…:\"”’')")


@dataclass(frozen=True)
class StoryFile:
    story: Story
    # The paragraph on each line of the file; None for a blank line.
    lines: list[int | None]


def read_story(source: Source, folder: PurePosixPath, oddities: list[str]) -> StoryFile:
    plain = source.find(folder / f"{folder.name}.txt")
    titled = source.find(folder / f"{folder.name}{layout.TITLED}")
    main = plain or titled
    if main is None:
        raise UserError(f"{folder / folder.name}.txt is missing. A character needs a life story: restore the file.")
    found = _parse(source.text(main), main, oddities)
    if plain and titled:
        copy = _parse(source.text(titled), titled, []).story
        found = StoryFile(_with_chapters_of(copy, found.story), found.lines)
        if copy.paragraphs == found.story.paragraphs:
            oddities.append(f"{titled.name} is a copy of the story. Only its chapter titles were taken.")
        else:
            oddities.append(
                f"The text of {titled.name} differs from {plain.name}, which is used. "
                f"{len(found.story.chapters)} of its {counted(len(copy.chapters), 'chapter title')} could be placed."
            )
    note_unread(source, folder, {plain, titled}, oddities)
    return found


def note_unread(source: Source, folder: PurePosixPath, read: set[PurePosixPath | None], oddities: list[str]) -> None:
    if others := [path.name for path in source.files_in(folder) if path not in read]:
        oddities.append(f"Not read, in {folder.parent.name}/{folder.name}: {shortened(', '.join(others))}.")


def _parse(text: str, path: PurePosixPath, oddities: list[str]) -> StoryFile:
    written = [line.strip() for line in text.strip().split("\n")]
    if _is_wrapped(written):
        oddities.append(f"{path.name} breaks its lines inside sentences, so blank lines were taken to end paragraphs.")
        written = [block.replace("\n", " ") for block in re.split(r"\n{2,}", "\n".join(written))]
    paragraphs: list[str] = []
    chapters = []
    lines: list[int | None] = []
    for line in written:
        if title := _CHAPTER.fullmatch(line):
            chapters.append(Chapter(title=title[1], first_paragraph=len(paragraphs)))
        elif line:
            lines.append(len(paragraphs))
            paragraphs.append(line)
        else:
            lines.append(None)
    if not paragraphs:
        raise UserError(f"{path} is empty. A character needs a life story: restore the file.")
    if chapters and chapters[-1].first_paragraph == len(paragraphs):
        raise UserError(f"{path} ends with a chapter title and no text, so it may be cut short. Restore the file.")
    return StoryFile(Story(paragraphs=paragraphs, chapters=chapters), lines)


def _is_wrapped(lines: list[str]) -> bool:
    text = [line for line in lines if line and not _CHAPTER.fullmatch(line)]
    unfinished = sum(not line.endswith(_SENTENCE_END) and line[-1].isascii() for line in text)
    return "" in lines and unfinished > len(text) / 2 and max(map(len, text)) <= 132


def _with_chapters_of(copy: Story, story: Story) -> Story:
    chapters, start = [], 0
    for chapter in copy.chapters:
        opening = copy.paragraphs[chapter.first_paragraph]
        if len(copy.paragraphs) == len(story.paragraphs):
            chapters.append(chapter)
        elif opening in story.paragraphs[start:]:
            start = story.paragraphs.index(opening, start)
            chapters.append(Chapter(title=chapter.title, first_paragraph=start))
    return Story(paragraphs=story.paragraphs, chapters=chapters)


def read_memories(source: Source, folder: PurePosixPath, story: StoryFile, oddities: list[str]) -> dict[str, Memory]:
    """By the keys that the file gives them."""
    path, index = source.find(folder / layout.LONG_MEMORY), source.find(folder / layout.MEMORY_INDEX)
    if path is None and index:
        raise UserError(f"{folder / layout.LONG_MEMORY} is missing, though its index is there. Restore the file.")
    note_unread(source, folder, {path, index}, oddities)
    if path is None:
        oddities.append(f"There is no {layout.LONG_MEMORY} for this character, who therefore has no memories.")
        return {}
    written = _keyed(source, path)
    keys = sorted(written, key=int) if all(re.fullmatch("[0-9]{1,9}", key) for key in written) else list(written)
    entries = {key: validated(layout.MemoryEntry, written[key], f"{path}, memory {key}") for key in keys}
    if index:
        summaries = {key: str(summary).split() for key, summary in _keyed(source, index).items()}
        ours = {key: entry.summary.split() for key, entry in entries.items()}
        if differing := [key for key in {**ours, **summaries} if ours.get(key) != summaries.get(key)]:
            oddities.append(
                f"{layout.MEMORY_INDEX} disagrees with {layout.LONG_MEMORY}, which is used, "
                f"on memory {shortened(', '.join(differing))}."
            )
    pairs = _paragraph_pairs(story, keys)
    if not pairs and any(entry.paragraphs is None for entry in entries.values()):
        oddities.append(
            f"{counted(len(keys), 'memory', 'memories')} for {counted(len(story.story.paragraphs), 'paragraph')} is "
            "not one, in order, for every two, so the memories do not point to paragraphs."
        )
    return {
        key: Memory(
            summary=entry.summary,
            content=entry.texts.content,
            thinking=entry.texts.thinking,
            emotion=entry.texts.emotion,
            paragraphs=pairs.get(key, []) if entry.paragraphs is None else entry.paragraphs,
        )
        for key, entry in entries.items()
    }


def _keyed(source: Source, path: PurePosixPath) -> dict[str, object]:
    written = parse_json(source.text(path), path)
    if not isinstance(written, dict):
        raise UserError(f'{path} should list memories by number, as in {{"001": …}}. Mend it and import again.')
    return written


def _paragraph_pairs(story: StoryFile, keys: list[str]) -> dict[str, list[int]]:
    """The published code makes a memory of every two lines, and counts a blank line as one."""
    if [key.lstrip("0") for key in keys] != [str(number + 1) for number in range(len(keys))]:
        return {}
    for lines in (story.lines, [line for line in story.lines if line is not None]):
        if math.ceil(len(lines) / 2) == len(keys):
            return {
                key: [line for line in lines[2 * number : 2 * number + 2] if line is not None]
                for number, key in enumerate(keys)
            }
    return {}
