"""Agents as Park et al.'s genagents saves them: a folder each, with scratch.json, meta.json and a memory stream."""

import json
import math
from collections import Counter
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from characters.interviews.demographics import CORE, core_facts, plain_name
from simulacra_site.documents import parse_json, validated
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted
from simulacra_site.transfer import limits
from simulacra_site.transfer.people.arrivals import Arrival, People
from simulacra_site.transfer.people.turns import quoted
from simulacra_site.transfer.sources import Source

DESCRIPTION = "genagents folders, each with scratch.json and memory_stream/nodes.json"
SCRATCH = "scratch.json"
KINDS = ("observation", "reflection")
_CONTACTS = ("street address", "address", "email", "phone", "phone number")
_PERSONAS = ("self description", "private self description", "persona")


class Node(BaseModel):
    content: str
    node_type: str = "observation"
    node_id: int | None = None


def read(source: Source) -> People | None:
    if len(given := source.paths_in_focus) == 1 and given[0].name.casefold() in (SCRATCH, "meta.json", "nodes.json"):
        raise UserError(f"{given[0].name} is one part of a genagents agent. Give the agent's whole folder.")
    folders = sorted(
        {path.parent for path in source.paths_in_focus if path.name.casefold() == SCRATCH}
        | {
            path.parent.parent
            for path in source.paths_in_focus
            if (path.parent.name.casefold(), path.name.casefold()) == ("memory_stream", "nodes.json")
        }
    )
    if not folders:
        return None
    common = Counter[str]()
    agents = [_agent(source, folder, common) for folder in folders]
    first_with: dict[str, Arrival] = {}
    for agent in agents:
        if (twin := first_with.setdefault(agent.code.casefold(), agent)).exactly != agent.exactly:
            raise UserError(f"{twin.file} and {agent.file} differ, but have the same id. Keep one, or change its id.")
    names = Counter(each.name.casefold() for each in first_with.values() if each.name)
    common["a name that another has too, so call them by number or id"] = sum(n for n in names.values() if n > 1)
    notes = [f"{counted(number, 'agent has', 'agents have')} {what}." for what, number in common.items() if number]
    own = set(folders)
    if strays := [clean_text(str(path)) for path in source.paths_in_focus if own.isdisjoint(path.parents)]:
        notes.append(f"Not imported, since they are in no agent's folder: {quoted(strays, 20)}.")
    return People(source.label, agents=agents, notes=notes)


def _agent(source: Source, folder: PurePosixPath, common: Counter[str]) -> Arrival:
    """`common` counts what is so usual that it is said once for the whole set."""
    place = clean_text(str(folder) if folder.name else PurePosixPath(source.label).stem)
    scratch, meta = (_document(source, folder / name, dict) for name in (SCRATCH, "meta.json"))
    if scratch is None:
        raise UserError(f"{place} has a memory stream but no {SCRATCH}. Restore it from the original.")
    agent = Arrival(place, "A memory stream imported from genagents", code=_text((meta or {}).get("id")))
    if agent.code:
        agent.if_present = "replace"
    else:
        agent.code = PurePosixPath(place).name
        agent.oddities.append("There is no id in meta.json, so the folder's name is the code.")
    facts = {plain_name(name): text for name, value in scratch.items() if (text := _text(value))}
    named = [facts.pop(key, "") for key in ("first name", "last name", "name")]
    agent.name = " ".join(" ".join(named[:2]).split() or named[2].split())
    if max(len(agent.name), len(agent.code)) > limits.MOST_NAME_CHARACTERS:
        raise UserError(f"{place}: a name or an id has at most {limits.MOST_NAME_CHARACTERS} characters. Shorten it.")
    contacts = [facts.pop(key, "") for key in _CONTACTS]
    common["an address or contact details, which are not stored"] += any(contacts)
    agent.persona = "\n\n".join(filter(None, [facts.pop(key, "") for key in _PERSONAS]))
    agent.demographics = facts
    if unknown := [fact for fact in CORE if fact not in core_facts(facts)]:
        agent.oddities.append(f"Nothing is given for: {', '.join(unknown)}.")
    _remember(agent, source, folder / "memory_stream" / "nodes.json")
    if agent.exchanges:
        common["memories, whose vectors and scores of importance are not imported"] += 1
    else:
        common["no memories, so the methods that need a transcript do not fit, while the demographic one may"] += 1
    content = [agent.code.casefold(), agent.name, facts, agent.persona, agent.exchanges]
    agent.exactly = f"agent {json.dumps(content, sort_keys=True)}"
    return agent


def _remember(agent: Arrival, source: Source, path: PurePosixPath) -> None:
    listed = _document(source, path, list)
    if listed is None:
        agent.oddities.append("There is no memory_stream/nodes.json.")
        return
    nodes = [validated(Node, each, f"Memory {number} of {path}") for number, each in enumerate(listed, 1)]
    if sum(len(each.content) for each in nodes) > limits.MOST_TRANSCRIPT_CHARACTERS:
        raise UserError(f"{path} holds more than {limits.MOST_TRANSCRIPT_CHARACTERS:,} characters of memories.")
    kept = [(each.node_type.strip().casefold(), each.content.strip()) for each in nodes if each.content.strip()]
    agent.exchanges = [
        {"question": "", "answer": text, "kind": kind if kind in KINDS else KINDS[0]} for kind, text in kept
    ]
    if blank := len(nodes) - len(kept):
        agent.oddities.append(f"Left out: {counted(blank, 'blank memory', 'blank memories')}.")
    if others := [kind[:40] for kind, _ in kept if kind not in KINDS]:
        agent.oddities.append(f"Memories of the type {quoted(others)} are kept as observations.")
    if repeats := len(kept) - len(set(kept)):
        agent.oddities.append(f"{counted(repeats, 'memory repeats', 'memories repeat')} an earlier one. Kept as it is.")
    ids = [each.node_id for each in nodes if each.node_id is not None]
    if ids != sorted(set(ids)):
        agent.oddities.append("The memories' ids repeat or are out of order. The order of the file is kept.")


def _document(source: Source, path: PurePosixPath, shape: type) -> Any:
    if (found := source.find(path)) is None:
        return None
    value = parse_json(source.text(found), found)
    if not isinstance(value, shape):
        expected = "a list, in square brackets" if shape is list else "a set of named fields, in braces"
        raise UserError(f"{found} should be {expected}. Mend it and import again.")
    return value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items())
    if isinstance(value, float):
        return str(value).removesuffix(".0") if math.isfinite(value) else ""
    return "" if value is None else str(value).strip()
