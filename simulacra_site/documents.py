"""Reading JSON from outside, with errors that name the file, the entry and the field."""

import json
from collections import Counter
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from simulacra_site.errors import UserError
from simulacra_site.text import clean_json

# Qualtrics nests a survey's branches two levels for each.
MOST_DEPTH = 64

Shape = TypeVar("Shape", bound=BaseModel)


class TooDeep(UserError):
    def __init__(self, file: object) -> None:
        super().__init__(f"{file} is nested more than {MOST_DEPTH} levels deep, which no format here is.")


def parse_json(text: str, file: object, *, first_line: int = 1) -> Any:
    if not text.strip():
        raise UserError(f"{file} is empty. Restore it from the original.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise UserError(f"{file} gives “{key[:60]}” twice in one entry, so one would be lost. Remove or rename it.")
        return members

    try:
        value = json.loads(text, object_pairs_hook=without_repeats, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise UserError(f"{file} is not valid JSON at {place}: {cause}. Mend it and import again.") from None
    except ValueError:
        raise UserError(f"{file} holds a number too long to read. Mend it and import again.") from None
    except RecursionError:
        raise TooDeep(file) from None
    return clean_json(within_depth(value, file))


def within_depth(value: Any, file: object) -> Any:
    level = [value]
    for _ in range(MOST_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return value
        level = [member for each in containers for member in (each.values() if isinstance(each, dict) else each)]
    raise TooDeep(file)


def validated(shape: type[Shape], value: Any, where: str) -> Shape:
    if not isinstance(value, dict):
        raise UserError(f"{where} should be a set of named fields, in braces. Mend it and import again.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        field = " › ".join(str(part + 1 if isinstance(part, int) else part)[:60] for part in problem["loc"])
        if problem["type"] == "missing":
            raise UserError(f"{where} has no “{field}”. Add it and import again.") from None
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise UserError(
            f"{where} has {json.dumps(problem['input'], ensure_ascii=False)[:60]} as “{field}”: "
            f"{cause[0].lower()}{cause[1:]}. Mend it and import again."
        ) from None
