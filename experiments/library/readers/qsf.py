"""A questionnaire from a Qualtrics QSF file. Each way through the randomisers of its flow becomes an arm."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from experiments.library.questionnaires import MOST_ARMS, MOST_CHARACTERS, Question, Questionnaire
from experiments.library.readers.qsf_questions import code_of, items_of, members, text_of
from simulacra_site.documents import within_depth
from simulacra_site.errors import UserError
from simulacra_site.tables.encoding import decode_text
from simulacra_site.text import clean_json

_PIPED_FIELD = re.compile(r"\$\{e://Field/([^}]+)\}")


@dataclass(frozen=True)
class Path:
    """What one respondent meets."""

    names: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)
    items: tuple[Question, ...] = ()
    has_ended: bool = False


def read(data: bytes, filename: str) -> tuple[str, Questionnaire, list[str]]:
    """The survey's name, its questionnaire, and what could not be kept."""
    try:
        document = clean_json(within_depth(json.loads(decode_text(data, filename), strict=False), filename))
        survey = _Survey(document["SurveyElements"], filename)
        questionnaire = survey.questionnaire()
        name = str(members(document.get("SurveyEntry")).get("SurveyName") or "")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UserError(
            f"{filename} is not a whole QSF file. In Qualtrics, choose Tools, Import/Export, Export survey."
        ) from None
    for index, problem in questionnaire.problems():
        where = "" if index is None else f", question {questionnaire.items[index].code or index + 1}"
        raise UserError(f"{filename}{where}: {problem} Then export the survey again.")
    notes = [f"{what}: {', '.join(where)}." for what, where in survey.notes.items()]
    return (
        name,
        questionnaire,
        [*notes, "Scales and reversed items are not read from Qualtrics. Set them in the editor."],
    )


class _Survey:
    def __init__(self, elements: list[dict[str, Any]], filename: str) -> None:
        def payloads(kind: str) -> list[Any]:
            return [each["Payload"] for each in elements if each.get("Element") == kind]

        self.filename = filename
        self.questions = {each["QuestionID"]: each for each in payloads("SQ")}
        self.blocks = {each["ID"]: each for each in members(payloads("BL")[0]).values() if each.get("Type") != "Trash"}
        self.flow = payloads("FL")[0]["Flow"]
        self.notes: dict[str, dict[str, None]] = {}

    def note(self, what: str, where: str) -> None:
        self.notes.setdefault(what, {})[where] = None

    def questionnaire(self) -> Questionnaire:
        paths = self.follow(self.flow, [Path()])
        ways = self.with_shared_codes([_with_distinct_codes(_to_last_question(path.items)) for path in paths])
        if all(way == ways[0] for way in ways):
            return Questionnaire(items=ways[0])
        arms = _distinct([" × ".join(path.names)[: MOST_CHARACTERS["arm"] - 5] for path in paths], " ")
        start = _common_start(ways)
        end = _common_start([way[start:][::-1] for way in ways])
        own = [
            item.model_copy(update={"arms": [arm]})
            for arm, way in zip(arms, ways, strict=True)
            for item in way[start : len(way) - end]
        ]
        return Questionnaire(arms=arms, items=[*ways[0][:start], *own, *ways[0][len(ways[0]) - end :]])

    def follow(self, flow: Any, paths: list[Path]) -> list[Path]:
        for element in members(flow).values():
            paths = [after for path in paths for after in ([path] if path.has_ended else self.step(element, path))]
            if len(paths) > MOST_ARMS:
                raise UserError(f"The randomisers of {self.filename} make more than {MOST_ARMS} arms. Remove some.")
        return paths

    def step(self, element: dict[str, Any], path: Path) -> list[Path]:
        kind, inner = element.get("Type"), list(members(element.get("Flow")).values())
        where = str(element.get("Description") or element.get("FlowID") or kind)
        if kind in ("Block", "Standard", "Default") and element.get("ID") in self.blocks:
            return [replace(path, items=(*path.items, *self.block(self.blocks[element["ID"]], path.fields)))]
        if kind == "EmbeddedData":
            return [replace(path, fields={**path.fields, **_fields(element)})]
        if kind == "EndSurvey":
            return [replace(path, has_ended=True)]
        if kind in ("BlockRandomizer", "Randomizer") and len(inner) > 1:
            if str(element.get("SubSet")) == "1":
                named = [replace(path, names=(*path.names, self.name(each, n))) for n, each in enumerate(inner, 1)]
                return [after for each, way in zip(inner, named, strict=True) for after in self.step(each, way)]
            self.note("A randomiser that shows several of its parts now shows them all, in a fixed order", where)
        elif kind == "Branch":
            holds = _holds(element.get("BranchLogic"), path.fields)
            if holds is None and any(each.get("Type") == "EndSurvey" for each in inner):
                self.note("Nobody is screened out, so a branch that ends the survey was left out", where)
                return [path]
            if holds is None:
                self.note("A branch that depends on an answer or on outside data is now shown to everyone", where)
            elif not holds:
                return [path]
        elif kind in ("ReferenceSurvey", "WebService"):
            self.note("What comes from a Qualtrics library or a web service was left out", where)
        return self.follow(inner, [path])

    def name(self, element: dict[str, Any], place: int) -> str:
        name = self.blocks.get(element.get("ID"), element).get("Description")
        if name in (None, "", "Untitled Group"):
            parts = [element, *members(element.get("Flow")).values()]
            name = next((f"{key} {value}" for part in parts for key, value in _fields(part).items()), "")
        return " ".join(text_of(name).split())[:45].strip() or f"Arm {place}"

    def block(self, block: dict[str, Any], fields: dict[str, str]) -> list[Question]:
        options, title = members(block.get("Options")), str(block.get("Description"))
        if options.get("Looping") not in (None, "", "None"):
            self.note("A block with Loop & Merge is asked once", title)
        if options.get("RandomizeQuestions") not in (None, "", "false", False):
            self.note("A block with randomised questions now shows them all, in a fixed order", title)
        items: list[Question] = []
        for element in members(block.get("BlockElements")).values():
            if element.get("Type") == "Question":
                items += self.question(self.questions[element["QuestionID"]], fields, bool(element.get("SkipLogic")))
        return items

    def question(self, payload: dict[str, Any], fields: dict[str, str], skips: bool) -> list[Question]:
        code = code_of(payload)
        holds = _holds(payload["DisplayLogic"], fields) if payload.get("DisplayLogic") else True
        if holds is False:
            return []
        if holds is None or skips or payload.get("SkipLogic"):
            self.note("Display and skip logic that depends on an answer is ignored", code)
        filled = _PIPED_FIELD.sub(
            lambda found: json.dumps(fields.get(found[1], found[0]))[1:-1], json.dumps(payload, ensure_ascii=False)
        )
        items = list(items_of(json.loads(filled), lambda what: self.note(what, code)))
        if any("${" in text for item in items for text in (item.text, *item.options)):
            self.note("Piped text could not be filled in, so reword it in the editor", code)
        return items

    def with_shared_codes(self, ways: list[list[Question]]) -> list[list[Question]]:
        """A question copied into each arm's block gets a new tag there, and could then not be compared."""
        first: dict[str, str] = {}
        for way in ways:
            taken = {item.code for item in way}
            for place, item in enumerate(way):
                code = first.setdefault(item.model_dump_json(exclude={"code"}), item.code)
                if code not in taken:
                    self.note("Copies of one question in different arms are compared as one", f"{item.code} as {code}")
                    way[place] = item.model_copy(update={"code": code})
                    taken.add(code)
        return ways


def _fields(element: dict[str, Any]) -> dict[str, str]:
    given = members(element.get("EmbeddedData")).values()
    return {each["Field"]: str(each["Value"]) for each in given if each.get("Value") not in (None, "")}


def _holds(logic: Any, fields: dict[str, str]) -> bool | None:
    """None unless the logic is one set of tests for equality, on fields that the flow has set."""
    sets = [each for key, each in members(logic).items() if key.isdecimal()]
    if len(sets) != 1:
        return None
    alternatives: list[list[bool]] = [[]]
    for test in (each for key, each in members(sets[0]).items() if key.isdecimal()):
        value, operator = fields.get(test.get("LeftOperand")), test.get("Operator")
        if test.get("LogicType") != "EmbeddedField" or operator not in ("EqualTo", "NotEqualTo"):
            return None
        if value is None or "${" in value:
            return None
        # Qualtrics spells it so.
        if test.get("Conjuction") == "Or" and alternatives[-1]:
            alternatives.append([])
        alternatives[-1].append((value == str(test.get("RightOperand"))) == (operator == "EqualTo"))
    return any(map(all, alternatives))


def _distinct(names: list[str], mark: str) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name.casefold()] += 1
        distinct.append(f"{name}{mark}{seen[name.casefold()]}" if name and seen[name.casefold()] > 1 else name)
    return distinct


def _to_last_question(items: tuple[Question, ...]) -> tuple[Question, ...]:
    """Thanks and debriefings come after it, and change no answer."""
    return items[: max((place for place, each in enumerate(items, 1) if each.kind != "passage"), default=0)]


def _with_distinct_codes(items: tuple[Question, ...]) -> list[Question]:
    codes = _distinct([item.code for item in items], ".")
    return [item.model_copy(update={"code": code}) for item, code in zip(items, codes, strict=True)]


def _common_start(ways: list[list[Question]]) -> int:
    rows = list(zip(*ways, strict=False))
    return next((place for place, row in enumerate(rows) if any(each != row[0] for each in row)), len(rows))
