"""WebVTT and SRT, with speakers in voice tags or, as Zoom writes them, before a colon."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted
from simulacra_site.transfer.people.turns import UNLABELLED, Line, Talk, Turn, joined, speakers_among, split_line, tidy

_STAMP = r"((?:\d{1,3}:)?\d{1,2}:\d{1,2})[.,](\d{1,3})"
_TIMING = re.compile(rf"{_STAMP} ?--> ?{_STAMP}(?:\s.*)?")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?[ \t]+([^<>]{1,200})>")
# Only markup: a transcriber's <inaudible> stays.
_MARKUP = re.compile(r"</?(?:[ibucv]|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]{5,14}>|\{\\[^{}]{1,40}\}", re.I)
_ENTITY = re.compile(r"&#?\w{1,10};")
MOSTLY = 0.8


def has_cues(text: str) -> bool:
    return any(_TIMING.fullmatch(line.strip()) for line in text[:2000].split("\n"))


def read_captions(text: str, name: str) -> Talk:
    import webvtt
    from webvtt.errors import MalformedCaptionError

    try:
        captions = webvtt.from_string("\n".join(["WEBVTT", "", *_as_webvtt(text, name)])).captions
    except MalformedCaptionError as error:
        raise UserError(f"{name} has a time that cannot be ({error}). Mend it and import again.") from None
    cues = [caption.raw_text for caption in captions if caption.raw_text.strip()]
    if not cues:
        raise UserError(f"{name} holds no captions. Export the transcript again.")
    lines = [list(_voiced(cue)) for cue in cues]
    if any(line.label for cue in lines for line in cue):
        speakers = {line.label.casefold() for cue in lines for line in cue if line.label}
    else:
        lines = [[split_line(each) for each in _plain(cue).split("\n")] for cue in cues]
        first = [cue[0] for cue in lines]
        is_labelled_throughout = sum(bool(line.label) for line in first) >= MOSTLY * len(first)
        later = [line for cue in lines for line in cue[1:]]
        speakers = speakers_among(first, trusting=is_labelled_throughout) | speakers_among(later)
    said, speaker, unlabelled = [], UNLABELLED, 0
    for cue in lines:
        unlabelled += cue[0].label.casefold() not in speakers
        for line in cue:
            is_labelled = line.label.casefold() in speakers
            speaker = line.label if is_labelled else speaker
            said.append(Turn(speaker, line.text if is_labelled else line.whole))
    talk = Talk(joined(said))
    if not speakers:
        talk.oddities.append("No caption names its speaker, so an interviewer's words cannot be told from the answers.")
    elif unlabelled:
        talk.oddities.append(f"{counted(unlabelled, 'caption')} without a speaker went to whoever spoke before.")
    if any(later.start_time < earlier.start_time for earlier, later in pairwise(captions)):
        talk.oddities.append("Some captions start before the one above them. The order of the file is kept.")
    return talk


def _as_webvtt(text: str, name: str) -> Iterator[str]:
    """The library passes over whatever it cannot read, which would lose someone's words in silence."""
    lines = [tidy(line) for line in text.split("\n")]
    timings = [_TIMING.fullmatch(line) for line in lines]
    in_cue = is_aside = False
    for at, (line, timing) in enumerate(zip(lines, timings, strict=True)):
        starts_block = at == 0 or not lines[at - 1]
        is_next_timed = at + 1 < len(lines) and timings[at + 1]
        if timing:
            in_cue, is_aside = True, False
            yield from ("", "{}.{} --> {}.{}".format(*timing.groups()))
        elif not line:
            is_aside = False
        elif is_aside or (starts_block and _NOT_A_CUE.match(line)):
            is_aside = True
        elif "-->" in line and line[0].isdigit():
            raise UserError(f"{name} has times that cannot be read at line {at + 1}. Mend them and import again.")
        elif is_next_timed and (starts_block or (line.isdigit() and not timings[at - 1])):
            continue
        elif not in_cue:
            raise UserError(f"{name} has text before its first caption, at line {at + 1}. Remove it and import again.")
        elif starts_block and line.isdigit():
            raise UserError(f"{name} has a caption whose times cannot be read, at line {at + 1}. Is it cut short?")
        else:
            yield line.replace("-->", "--&gt;")


def _voiced(cue: str) -> Iterator[Line]:
    before, *rest = _VOICE.split(cue)
    if tidy(_plain(before)) or not rest:
        yield Line(tidy(_plain(before)))
    for voice, words in zip(rest[::2], rest[1::2], strict=True):
        yield Line(tidy(_plain(words)), tidy(_plain(voice)), tidy(_plain(words)))


def _plain(text: str) -> str:
    return clean_text(_ENTITY.sub(lambda match: html.unescape(match[0]), _MARKUP.sub("", text)))
