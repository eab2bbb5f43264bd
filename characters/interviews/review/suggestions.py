"""Finding names, addresses and contact details by rule. No model is asked, so unreviewed words go to none."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from characters.interviews.models import Redaction
from characters.interviews.participants import plain_words
from characters.interviews.review.vocabulary import (
    everyday_words,
    given_names,
    harmless_words,
    listed,
    state_codes,
    states,
)

Kind = Redaction.Kind
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_ENDING = re.compile(r"['’](?:s|d|ll|ve|re)$")
_WITHIN_A_NAME = re.compile(r" +(?:(?:de|del|la|da|dos|van|von|der|bin|al|[A-HJ-Z]|[A-Z]\.) ){0,2}")
_BEFORE_A_PLACE = frozenset({"in", "at", "near", "outside", "around", "into"})
_MOVING = re.compile(r"\b(?:mov\w+|went|go|going|came|back|drove|flew|[’']m|am|originally) (?:to|from) $")
_NAMING = re.compile(r"\b(?:name(?: is| was|['’]s)|named|calls? me) $", re.IGNORECASE)
_SENTENCE_START = re.compile(r"""(?:^|[.!?…:\n]["”’)\]]*|["“‘(\[—–]|\s-)\s*$""")
_NOT_A_NUMBER_TO_CALL = re.compile(r"\d{4}\s?[-–/]\s?\d{4}|\d{1,4}([-./])\d\d?\1\d{1,4}|[1-9]\d{0,8}|\d+\.\d\d?")
_DIGIT = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double)"
_NUMBER = rf"(?:{_DIGIT}|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred)"
_ENDS = "(?:com|org|net|edu|gov|io|co|me|info|uk|ca|de|au)"


class Suggestion(NamedTuple):
    text: str
    kind: str


class _Found(NamedTuple):
    start: int
    end: int
    kind: str


def suggestions_for(texts: Iterable[str], *, known_name: str = "") -> list[Suggestion]:
    """Each wording once, in the order met. `known_name` is the participant's, as the lab holds it."""
    own = {word for word in _WORD.findall(plain_words(known_name)) if len(word) > 1} - listed("titles")
    own -= listed("harmless") - listed("everyday")
    found: dict[str, Suggestion] = {}
    for text in texts:
        taken: list[_Found] = []
        for each in (*_by_pattern(text), *_telephones(text), *_names(text, own)):
            if not any(other.start <= each.start and each.end <= other.end for other in taken):
                taken.append(each)
        for start, end, kind in sorted(taken):
            found.setdefault(plain_words(text[start:end]), Suggestion(text[start:end], kind))
    return list(found.values())


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    streets = "|".join(sorted(listed("streets"), key=len, reverse=True))
    capital = r"(?:[A-ZÀ-Þ][\w'’-]{0,30}|[NSEW]\.|\d{1,3}(?:st|nd|rd|th))"
    house = rf"(?:\d{{1,6}}[A-Za-z]?,? |(?i:{_NUMBER}[ -]){{1,4}})"
    flat = r"(?i:(?:apartment|apt\.?|flat|unit|suite) #?\d{1,5}[a-z]?)"
    state = "|".join([*states(), *state_codes()])
    postcode = r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
    zip_code = r"\d{5}(?:-\d{4})?"
    town = rf"(?:,(?: {capital}){{1,3}},? (?:(?:{state})(?: {zip_code})?|{postcode}))"
    street = rf"(?!(?:The|A|My|That|This|Our|No|One) )(?:{capital} ){{1,4}}(?:{streets.title()})"
    link = r"(?!(?:the|a|an|my|our|of|to|on|in|and|down|up|minutes?|hours?|miles?|years?|blocks?)\b)"
    sources = {
        Kind.CONTACT: [
            r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}",
            rf"(?i)\b(?:\w{{1,30}} (?:dot|underscore|dash) ){{0,3}}[\w.]{{1,40}} at \w{{1,30}}"
            rf"(?:(?: dot |\.)\w{{1,30}}){{0,2}}(?: dot |\.){_ENDS}\b",
            r"(?i)\b(?:https?://|www\.)[^\s<>]{0,250}[\w/]",
            rf"(?<![\w.-])(?:[\w-]{{2,63}}\.){{1,3}}{_ENDS}\b(?:/[^\s<>]{{0,200}}\w)?",
            r"(?<![\w@])@\w[\w.]{1,30}\w",
            rf"(?i)\b{_DIGIT}(?:[ ,-]{{1,2}}{_DIGIT}){{6,15}}\b",
        ],
        Kind.OTHER: [r"\b\d{3}-\d\d-\d{4}\b"],
        Kind.ADDRESS: [
            rf"\b(?:{flat},? )?{house}?{street}\b(?:,? {flat})?{town}?\b",
            rf"(?i)\b\d{{1,6}} (?:{link}[a-z]{{2,20}} ){{1,2}}(?:street|avenue|road|boulevard|lane|drive|court)\b",
            rf"\b(?:at|on|to|is) (?P<only>(?!(?:19|20)\d\d )\d{{2,5}}(?: (?![AP]M\b|I\b){capital}){{1,3}})",
            r"\b(?:Route|Highway|County Road) \d{1,4}\b|\b[A-Z]\w{2,30}(?:stra(?:ss|ß)e|straat|gatan|weg) \d{1,4}\b",
            rf"(?i)\bP\.? ?O\.? Box \d{{1,6}}\b|\b{flat}\b",
            rf"\b{postcode}\b|\b(?:{state}),? {zip_code}\b",
            rf"(?i)\b(?:zip|postal)(?: code)?(?: is| was|['’]s|:)? (?P<only>{zip_code})\b",
        ],
    }
    return [(kind, re.compile(source)) for kind, each in sources.items() for source in each]


def _by_pattern(text: str) -> Iterator[_Found]:
    for kind, pattern in _patterns():
        for match in pattern.finditer(text):
            yield _Found(*match.span("only" if "only" in pattern.groupindex else 0), kind)


def _telephones(text: str) -> Iterator[_Found]:
    from phonenumbers import Leniency, PhoneNumberMatcher

    # Any number with a country code is found. Those without are read by these two numbering plans.
    for region in ("US", "GB") if re.search(r"\d{3}", text) else ():
        for match in PhoneNumberMatcher(text, region, leniency=Leniency.POSSIBLE):
            if sum(map(str.isdigit, match.raw_string)) > 6 and not _NOT_A_NUMBER_TO_CALL.fullmatch(match.raw_string):
                yield _Found(match.start, match.end, Kind.CONTACT)


def _names(text: str, own: set[str]) -> Iterator[_Found]:
    run: list[_Found] = []
    for match in _WORD.finditer(text):
        word = _ENDING.sub("", match[0])
        start, end = match.start(), match.start() + len(word)
        gap = text[run[-1].end : start] if run else ""
        goes_on = bool(run) and bool(_WITHIN_A_NAME.fullmatch(gap))
        before = text[max(0, start - 40) : start]
        if word in everyday_words():
            continue
        if _may_be_a_name(word, before, own, goes_on=goes_on) or _opens_a_name(word, text[end : end + 40]):
            if run and not goes_on:
                yield from _named(text, run, own)
                run = []
            run.append(_Found(start, end, Kind.NAME))
    if run:
        yield from _named(text, run, own)


def _may_be_a_name(word: str, before: str, own: set[str], *, goes_on: bool) -> bool:
    plain = plain_words(word)
    if len(word) < 2 or plain in listed("titles"):
        return False
    if plain in own:
        return word[0].isupper() or plain not in everyday_words()
    if word.islower():
        # Typed in haste, or by a recogniser that writes no capitals.
        is_unusual = plain not in everyday_words() and plain not in harmless_words()
        return plain in given_names() or (is_unusual and bool(_NAMING.search(before)))
    if word.isupper():
        return plain in given_names() and len(word) > 3
    if goes_on or plain in given_names() or _last_word(before) in listed("titles"):
        return word[0].isupper()
    return word[0].isupper() and not _SENTENCE_START.search(before)


def _opens_a_name(word: str, after: str) -> bool:
    """A sentence's first word counts when what follows can only be the rest of a name."""
    plain, gap = word.casefold(), word.istitle() and _WITHIN_A_NAME.match(after)
    following = _WORD.match(after, gap.end()) if gap else None
    if not following or len(word) < 3 or not following[0][0].isupper():
        return False
    is_ordinary = plain in harmless_words() or plain in listed("titles") or plain in listed("openers")
    is_ordinary = is_ordinary or plain in everyday_words() - listed("everyday") or plain.endswith(("ly", "ing", "ed"))
    rest = plain_words(_ENDING.sub("", following[0]))
    return not is_ordinary and rest not in given_names() and not _is_harmless(rest)


def _named(text: str, run: list[_Found], own: set[str]) -> Iterator[_Found]:
    start, end = run[0].start, run[-1].end
    before, whole = text[max(0, start - 40) : start], plain_words(text[start:end])
    words, last = whole.split(), _last_word(before)
    is_introduced = last in listed("titles") or last in listed("relations") or bool(_NAMING.search(before))
    if own.intersection(words) or (is_introduced and (whole in listed("everyday") or not _is_harmless(whole))):
        yield _Found(start, end, Kind.NAME)
    elif not _is_harmless(whole):
        is_somewhere = last in _BEFORE_A_PLACE or last == "the" or bool(_MOVING.search(before))
        is_place = is_somewhere or words[-1] in listed("establishments")
        yield _Found(start, end, Kind.PLACE if is_place else Kind.NAME)


def _is_harmless(whole: str) -> bool:
    known = harmless_words()
    return whole in known or all({word, word.removesuffix("s")} & known for word in re.split("[ -]", whole))


def _last_word(before: str) -> str:
    """Only an abbreviated title may be followed by a full stop."""
    match = re.search(r"\b(?:(mr|mrs|ms|mx|dr|prof|rev|sgt)\.|(\w+),?) $", before, re.IGNORECASE)
    return (match[1] or match[2]).casefold() if match else ""
