"""Transcripts of interviews: WebVTT, SRT, Word and plain text, one to a file."""

from pathlib import PurePosixPath

from experiments.library.importing import SUFFIXES as LIBRARY_SUFFIXES
from simulacra_site.errors import UserError
from simulacra_site.tables.encoding import decode_text
from simulacra_site.text import clean_text
from simulacra_site.transfer import limits
from simulacra_site.transfer.people.arrivals import People, Recording
from simulacra_site.transfer.people.captions import has_cues, read_captions
from simulacra_site.transfer.people.turns import Talk, quoted, read_lines
from simulacra_site.transfer.sources import Source

DESCRIPTION = "transcripts in WebVTT, SRT, DOCX, or plain text with a label such as “Interviewer:” on each turn"
CAPTIONS = (".vtt", ".srt")
SUFFIXES = (*CAPTIONS, ".docx", ".txt")
_TO_BE_CONVERTED = (".doc", ".rtf", ".odt", ".pages", ".pdf")
# Enough characters to tell a transcript from a large table.
_BEGINNING = 50_000


def read(source: Source, *, insisting: bool = False) -> People | None:
    """Unless `insisting`, a text file or a folder of tables is left for the other formats to try."""
    everything = source.paths_in_focus
    suffixes = [path.suffix.casefold() for path in everything]
    paths = [path for path, suffix in zip(everything, suffixes, strict=True) if suffix in SUFFIXES]
    if len(everything) == 1 and suffixes[0] in _TO_BE_CONVERTED:
        raise UserError(f"{everything[0]} cannot be read as it is. If it is a transcript, save it as DOCX or text.")
    if len(paths) > limits.MOST_TRANSCRIPTS:
        raise UserError(f"{source.label} holds more than {limits.MOST_TRANSCRIPTS:,} transcripts. Import it in parts.")
    people, broken = People(source.label), []
    for path in paths:
        try:
            if talk := _talk(source, path):
                people.recordings.append(Recording(clean_text(str(path)), talk))
        except UserError as error:
            broken.append(error)
    # A text file that is a table is never broken here: it has no speakers.
    tables = set(suffixes) & set(LIBRARY_SUFFIXES) - ({".txt"} if broken else set())
    may_be_tables = tables and not set(suffixes) & set(CAPTIONS)
    if may_be_tables and not people.recordings and not insisting:
        return None
    if broken:
        raise broken[0]
    if paths and not people.recordings:
        raise UserError(
            f"No speakers were found in {quoted(map(str, paths), 3)}. Begin each turn on a new line with its "
            "speaker and a colon, such as “Interviewer: Where did you grow up?”."
        )
    found = {each.file for each in people.recordings}
    for what, files in (
        ("no speakers were found in them", paths),
        ("they are not WebVTT, SRT, DOCX or text", sorted(set(everything) - set(paths))),
    ):
        if left := [name for path in files if (name := clean_text(str(path))) not in found]:
            people.notes.append(f"Not imported, since {what}: {quoted(left, 20)}.")
    return people if people.recordings else None


def _talk(source: Source, path: PurePosixPath) -> Talk | None:
    name, suffix, data = clean_text(str(path)), path.suffix.casefold(), source.read(path)
    if suffix == ".docx":
        # python-docx is slow to import.
        from simulacra_site.transfer.people.word import text_of_document

        text = text_of_document(data, name)
    else:
        text = clean_text(decode_text(data, name).replace("\r\r\n", "\n"))
    is_captions = suffix in CAPTIONS or has_cues(text)
    if len(text) > limits.MOST_TRANSCRIPT_CHARACTERS:
        if not is_captions and not read_lines(text[:_BEGINNING]):
            return None
        raise UserError(f"{name} has more than {limits.MOST_TRANSCRIPT_CHARACTERS:,} characters. Split it.")
    talk = read_captions(text, name) if is_captions else read_lines(text)
    if talk and not talk.turns:
        raise UserError(f"Nobody says anything in {name}. Export the transcript again.")
    if talk and len({turn.speaker for turn in talk.turns}) > limits.MOST_SPEAKERS:
        raise UserError(f"{name} has more than {limits.MOST_SPEAKERS} speakers. Is it a transcript?")
    return talk
