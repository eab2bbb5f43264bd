"""A report's parts as JSON, and back."""

import json
from dataclasses import is_dataclass
from typing import Any
from uuid import UUID

from experiments.reports import values
from simulacra_site.pages.plots import Dot

_KINDS = {name: each for name, each in vars(values).items() if is_dataclass(each)} | {"Dot": Dot}


def packed(part: Any) -> str:
    """Of anything that JSON holds, with sections, tables and charts anywhere in it. An id comes back as text."""
    return json.dumps(part, default=_plain, separators=(",", ":"))


def unpacked(text: str) -> Any:
    return json.loads(text, object_hook=_rebuilt)


def _plain(part: Any) -> Any:
    if isinstance(part, UUID):
        return str(part)
    if type(part).__name__ not in _KINDS:
        raise TypeError(f"A report cannot hold a {type(part).__name__}.")
    fields = dict(vars(part))
    if isinstance(part, values.PointChart):
        fields["x_ticks"] = list(part.x_ticks.items())
    return {"@": type(part).__name__, **fields}


def _rebuilt(fields: dict[str, Any]) -> Any:
    """JSON has no pairs and no numbers as keys, so those are put back."""
    if (kind := _KINDS.get(fields.pop("@", ""))) is None:
        return fields
    if kind is values.Cell and isinstance(fields["value"], list):
        fields["value"] = tuple(fields["value"])
    elif kind is Dot and fields["interval"]:
        fields["interval"] = tuple(fields["interval"])
    elif kind is values.Series:
        fields["points"] = list(map(tuple, fields["points"]))
    elif kind is values.PointChart:
        fields |= {"x_ticks": dict(fields["x_ticks"]), "y_range": fields["y_range"] and tuple(fields["y_range"])}
    return kind(**fields)  # type: ignore[operator]
