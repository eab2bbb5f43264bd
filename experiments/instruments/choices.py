"""Putting a choice to a model, and reading one back from prose."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from simulacra_site.llm.answers import AnswerFormat, json_object_in, object_schema
from simulacra_site.stats.cloze import normalised_words

_JOIN = r"(?:\s*(?:,|;|/|&|\band\b|\bor\b)\s*)+|\s+"
_LETTER = r"\(?\b[A-Z]\b(?!['’-])[.)]?"
_LETTERS = rf"{_LETTER}(?:(?:{_JOIN}){_LETTER})*"
_ANNOUNCED = re.compile(
    rf"(?i:\b(?:answers?|options?|choices?|pick|choose|select|say|go with)\b(?: is| are| would be)?):?\s*({_LETTERS})"
)
_LINE_START = re.compile(r"^[-\s]*\(?([A-Z])[.):]", re.MULTILINE)
_VERDICT = re.compile(r"\b(?:no|false|wrong|incorrect)\W*$", re.IGNORECASE | re.MULTILINE)
_DENIAL = re.compile(r"\b(?:not|never|neither|nor|except)\b|n['’]t\b", re.IGNORECASE)


def listed(options: Sequence[str]) -> str:
    if len(options) > len(ascii_uppercase):
        return "\n".join(f"- {option}" for option in options)
    return "\n".join(f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False))


def choice_format(options: Sequence[str], *, many: bool) -> AnswerFormat:
    """The options' own words are asked for: small models pick those far better than letters."""
    one = {"type": "string", "enum": list(options)}
    answer = {"type": "array", "items": one, "minItems": 1, "maxItems": len(options)} if many else one

    def read_prose(text: str) -> dict[str, Any] | None:
        chosen = read_choices(text, options)
        if many:
            return {"answer": chosen}
        return {"answer": chosen[0]} if len(chosen) == 1 else None

    return AnswerFormat(object_schema(answer=answer), read_prose)


def read_choices(text: str, options: Sequence[str]) -> list[str]:
    """The options that `text` picks, by their words or their letters. Empty if that is not clear."""
    given = (json_object_in(text) or {}).get("answer", text)
    pieces = [_read(str(piece), options) for piece in (given if isinstance(given, list) else [given])]
    return list(dict.fromkeys(option for piece in pieces for option in piece)) if all(pieces) else []


def _read(text: str, options: Sequence[str]) -> list[str]:
    text = re.sub(r"[*_`]", "", text).strip()
    lines = zip(options, listed(options).split("\n"), strict=False)
    if copied := [option for option, line in lines if text.rstrip(".") in (option.rstrip("."), line.rstrip("."))]:
        return copied[:1]
    # Signs are no words, so "< 5 years" and "> 5 years" are alike here, and their words pick neither.
    words, spelt = normalised_words(text), {option: normalised_words(option) for option in options}
    if same := [option for option in options if spelt[option] == words]:
        return same if len(same) == 1 else []
    letters = _letters(text)
    if letters:
        positions = [ascii_uppercase.index(letter) for letter in letters]
        return [options[each] for each in positions] if max(positions) < len(options) else []
    # Longest first, so that "agree" is not found inside "strongly agree".
    rest, found = f" {' '.join(words)} ", set()
    for option in sorted(options, key=len, reverse=True):
        phrase = f" {' '.join(spelt[option])} "
        if phrase.strip() and phrase in rest:
            if list(spelt.values()).count(spelt[option]) > 1:
                return []
            rest = rest.replace(phrase, " | ")
            found.add(option)
    # "Chess, but not golf" names an option in order to deny it; that is for the repair call to settle.
    if _VERDICT.search(text) and len(found) > 1:
        return []
    return [] if _DENIAL.search(rest.replace("n t ", "n't ")) else [option for option in options if option in found]


def _letters(text: str) -> list[str]:
    if re.fullmatch(_LETTERS, text) or re.fullmatch(r"[a-z][.)]?", text):
        return re.findall(r"\b[A-Z]\b", text if len(text) > 2 else text.upper())
    announced = [
        found
        for found in _ANNOUNCED.finditer(text)
        # "The answer is A good friend" and "I'd say I like it" begin a phrase; they do not name an option.
        if not (found[1] in ("A", "I") and re.match(r" (?!because|since|as\b)[a-z]", text[found.end() :]))
        and not _DENIAL.search(text[max(0, found.start() - 12) : found.start()])
    ]
    if announced:
        return [letter for found in announced for letter in re.findall(r"\b[A-Z]\b", found[1])]
    # "A. no / B. yes" goes through the options; it does not pick them all.
    return [] if _VERDICT.search(text) else _LINE_START.findall(text)
