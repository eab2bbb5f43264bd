"""One Qualtrics question as items. A matrix, a slider or a form gives one for each of its rows."""

import re
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from typing import Any

from experiments.library.questionnaires import MOST_CHARACTERS, Question, leading_number

Note = Callable[[str], None]
_UNSEEN = ("Timing", "Meta", "Captcha")
_TYPE_NAMES = {
    "RO": "rank order",
    "CS": "constant sum",
    "SBS": "side by side",
    "PGR": "pick, group and rank",
    "DD": "drill down",
    "SS": "graphic slider",
}
_SCALE_END = re.compile(
    r"\b(agree|disagree|not at all|extremely|very|strongly|never|always|likely|unlikely|definitely|completely|"
    r"a great deal|none at all)\b",
    re.IGNORECASE,
)


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.is_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.is_code = tag in ("script", "style")
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self.is_code = False
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        self.parts.append("" if self.is_code else re.sub(r"\s", " ", data))

    def _separate(self, tag: str) -> None:
        is_block = tag in ("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4")
        self.parts.append("\n" if is_block else " " if tag in ("td", "th") else "")


def text_of(html: object) -> str:
    parser = _Text()
    parser.feed("" if html is None else str(html))
    parser.close()
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(parser.parts).split("\n"))))


def members(value: Any) -> dict[str, Any]:
    """Qualtrics writes a mapping as a list when its keys count from 0, and as false when it is empty."""
    return {str(key): each for key, each in (enumerate(value) if isinstance(value, list) else (value or {}).items())}


def code_of(payload: dict[str, Any]) -> str:
    return " ".join(str(payload.get("DataExportTag") or payload["QuestionID"]).split())[: MOST_CHARACTERS["code"] - 10]


def items_of(payload: dict[str, Any], note: Note) -> Iterator[Question]:
    kind, selector, code = payload.get("QuestionType"), payload.get("Selector") or "", code_of(payload)
    if kind in _UNSEEN:
        return
    text, choices = text_of(payload.get("QuestionText")), _labels(payload, "Choices", "ChoiceOrder")
    if re.search("<(img|video|audio|iframe)", str(payload), re.IGNORECASE) or payload.get("Graphics"):
        note("Pictures and other media were left out")
    if payload.get("DynamicChoices"):
        note("Options carried forward from another question cannot be followed, so these were left out")
    elif kind == "DB":
        if text:
            yield Question(kind="passage", text=text)
    elif kind == "MC":
        yield _single(payload, code, text, choices, note)
    elif kind == "TE" and selector != "FORM":
        yield _entry(payload, code, text)
    elif kind in ("TE", "Slider") or (kind == "Matrix" and selector in ("Likert", "Bipolar")):
        tags = members(payload.get("ChoiceDataExportTags"))
        for key, label in choices.items():
            row_code = str(tags.get(key) or f"{code}_{key}")[: MOST_CHARACTERS["code"] - 4]
            yield _row(payload, row_code, text, label, note)
    else:
        note(f"Questions of the type “{_TYPE_NAMES.get(str(kind), f'{kind} {selector}')}” were left out")


def _labels(payload: dict[str, Any], field: str, order: str) -> dict[str, str]:
    found = members(payload.get(field))
    keys = [str(key) for key in members(payload.get(order)).values()] or found
    return {key: " ".join(text_of(found[key].get("Display")).split()) for key in keys}


def _options(labels: dict[str, str]) -> list[str]:
    """A scale that is labelled only in places is numbered throughout."""
    if all(labels.values()):
        return list(labels.values())
    return [
        label if leading_number(label) is not None else f"{place} ({label})" if label else str(place)
        for place, label in enumerate(labels.values(), 1)
    ]


def _exported_codes(payload: dict[str, Any], labels: dict[str, str]) -> list[float | None]:
    """Unless recoded, an option keeps the number that it was made with, wherever it is moved."""
    recoded = members(payload.get("RecodeValues"))
    return [_number(recoded.get(key, key)) for key in labels]


def _rating(payload: dict[str, Any], code: str, text: str, labels: dict[str, str], note: Note) -> Question:
    question = Question(code=code, kind="likert", text=text, options=_options(labels))
    recoded, unscored = members(payload.get("RecodeValues")), members(payload.get("AnalyzeChoices"))
    usual = list(question.points.values())
    values = [
        None if point is None or unscored.get(key) == "No" else _number(recoded.get(key, point))
        for key, point in zip(labels, usual, strict=False)
    ]
    if any(value not in (None, own) for value, own in zip(values, _exported_codes(payload, labels), strict=False)):
        note("Qualtrics numbers the options otherwise than they count here, so export answers as choice text")
    return question if values == usual else question.model_copy(update={"values": values})


def _single(payload: dict[str, Any], code: str, text: str, labels: dict[str, str], note: Note) -> Question:
    options, selector = _options(labels), payload.get("Selector") or ""
    if any(each.get("TextEntry") for each in members(payload.get("Choices")).values()):
        note("The text box beside an option was left out")
    if selector == "NPS" and len(ends := list(_labels(payload, "ColumnLabels", "").values())) >= 2:
        text += f"\n(0: {ends[0]}; 10: {ends[-1]})"
    many = selector.startswith("MA") or selector == "MSB"
    shuffled = members(payload.get("Randomization")).get("Type") == "All"
    rated = [
        each for each, point in Question(kind="likert", text="", options=options).points.items() if point is not None
    ]
    is_ordered = len(rated) >= 4 and (
        all(leading_number(each) is not None for each in rated) or all(map(_SCALE_END.search, (rated[0], rated[-1])))
    )
    if is_ordered and not many and not shuffled:
        return _rating(payload, code, text, labels, note)
    codes = _exported_codes(payload, labels)
    codes = [] if codes == list(range(1, len(codes) + 1)) else codes
    kind = "multiple" if many else "choice"
    return Question(code=code, kind=kind, text=text, options=options, values=codes, shuffled=shuffled)


def _entry(payload: dict[str, Any], code: str, text: str) -> Question:
    settings = members(members(payload.get("Validation")).get("Settings"))
    if settings.get("Type") != "ContentType" or settings.get("ContentType") != "ValidNumber":
        return Question(code=code, kind="open", text=text)
    limits = members(settings.get("ValidNumber"))
    return Question(
        code=code, kind="number", text=text, low=_number(limits.get("Min")), high=_number(limits.get("Max"))
    )


def _row(payload: dict[str, Any], code: str, stem: str, label: str, note: Note) -> Question:
    text = f"{stem}\n{label}".strip()
    if payload["QuestionType"] == "TE":
        return Question(code=code, kind="open", text=text)
    if payload["QuestionType"] == "Slider":
        settings, ends = (
            members(payload.get("Configuration")),
            list(filter(None, _labels(payload, "Labels", "").values())),
        )
        low, high = _number(settings.get("CSSliderMin", 0)), _number(settings.get("CSSliderMax", 100))
        text += f"\n(From “{ends[0]}” to “{ends[-1]}”)" if len(ends) > 1 else ""
        return Question(code=code, kind="number", text=text, low=low, high=high)
    answers = _labels(payload, "Answers", "AnswerOrder")
    if payload["Selector"] == "Bipolar":
        left, _, right = label.partition(":")
        poles = [left.strip(), *[""] * (len(answers) - 2), right.strip()]
        return _rating(payload, code, stem or label, dict(zip(answers, poles, strict=False)), note)
    if payload.get("SubSelector") == "MultipleAnswer":
        return Question(code=code, kind="multiple", text=text, options=_options(answers))
    return _rating(payload, code, text, answers, note)


def _number(value: object) -> float | None:
    return float(str(value)) if re.fullmatch(r"-?\d+(\.\d+)?", str(value).strip()) else None
