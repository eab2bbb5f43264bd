"""What the published files cannot say exactly, such as a hobby with a comma in it or a line break in a paragraph.

An export writes such parts down beside the files. An import uses them only while the files are unedited.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from characters.content import Content
from simulacra_site.documents import validated
from simulacra_site.transfer.formats.published.layout import Exact


def exact_parts(*, true: Content, as_read: Content) -> dict[str, Exact]:
    read = _parts(as_read)
    return {
        name: Exact(read_as=_digest(read[name]), value=value)
        for name, value in _parts(true).items()
        if value != read[name]
    }


def made_exact(as_read: Content, exact: Mapping[str, Exact], where: str) -> Content:
    whole: dict[str, Any] = {}
    for name, value in _parts(as_read).items():
        if name in exact and exact[name].read_as == _digest(value):
            value = exact[name].value
        part, _, field = name.partition(".")
        whole[part] = {**whole.get(part, {}), field: value} if field else value
    return validated(Content, whole, where)


def _parts(content: Content) -> dict[str, Any]:
    parts = content.model_dump()
    return {f"profile.{field}": value for field, value in parts.pop("profile").items()} | parts


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
