"""Everything that was set for a run, in words, so that two runs can be told apart."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from django.db.models import Count, Q

from characters.models import CharacterVersion
from experiments.casting import what_was_asked
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run, Trial
from experiments.observations import RunData
from simulacra_site.llm.models import LanguageModel, Outcome
from simulation.models import Agent

MOST_NAMED = 12


def settings_of(data: RunData) -> dict[str, str]:
    run = data.run
    versions = CharacterVersion.objects.filter(pk__in={item.version_id for item in data.items})
    numbers = dict(versions.values_list("character", "number"))
    who = [f"{name} (version {numbers[pk]})" if pk in numbers else name for pk, name in data.subjects.items()]
    rest = who[MOST_NAMED:]
    found: dict[str, set[str]] = defaultdict(set)
    agents = Agent.objects.filter(pk__in=Trial.objects.filter(condition__run=run).values("agent"))
    for agent in agents.select_related("model__endpoint", "inner_model", "embedding_model", "prompt_set"):
        found["Methods"].add(agent.method)
        found["Models"].add(agent.model.label)
        for name, model in (("Model of inner agents", agent.inner_model), ("Embedding model", agent.embedding_model)):
            if model:
                found[name].add(model.name)
        for name, value in agent.parameters.items():
            found[_heading(name)].add(_shown(value))
        found["Prompts of the methods"].add(f"{agent.prompt_set or 'Built in'} ({_mark(agent.prompts)})")
    chats = run.job.ledger.filter(model__kind=LanguageModel.Kind.CHAT).exclude(served_by="")
    found["Models, as the endpoint named them"].update(chats.values_list("served_by", flat=True).distinct())
    found["Refused, and so not sent"].update(unsent_parameters(run))
    return {
        "Asked": ", ".join(who[:MOST_NAMED]) + (f" and {len(rest):,} more ({_mark(rest)})" if rest else ""),
        **{name: ", ".join(sorted(values)) for name, values in found.items() if values},
        "Seed": str(run.seed),
        "Repetitions": str(run.repeats),
        **{f"Option: {name.replace('_', ' ')}": _shown(value) for name, value in run.options.items()},
        "Wording of the instrument": _mark(run.prompts),
        "Materials": f"{run.materials.get('title', 'Their own copy')} ({_mark(what_was_asked(run))})",
    }


def options_in_words(run: Run) -> list[tuple[str, str]]:
    """The instrument's options that were set, as its form names them."""
    fields, said = INSTRUMENTS[run.instrument].Options(project=run.project).fields, []
    for name, value in run.options.items():
        if value not in (None, ""):
            field = fields.get(name)
            chosen = dict(getattr(field, "choices", ())).get(value if isinstance(value, str) else None, value)
            said.append((str((field and field.label) or _heading(name)), _shown(chosen)))
    return said


def as_it_ran(run: Run) -> list[tuple[str, str]]:
    """What a paper's methods must say of a run, beyond what was chosen for it."""
    agents = Agent.objects.filter(pk__in=Trial.objects.filter(condition__run=run).values("agent"))
    chats = run.job.ledger.filter(model__kind=LanguageModel.Kind.CHAT)
    facts = {
        "Model of inner agents": agents.values_list("inner_model__name", flat=True).distinct(),
        "Embedding model": agents.values_list("embedding_model__name", flat=True).distinct(),
        "Answered by": chats.order_by().values_list("served_by", flat=True).distinct(),
        "Refused, and so not sent": unsent_parameters(run),
    }
    return [(name, shown) for name, values in facts.items() if (shown := ", ".join(sorted(filter(None, values))))]


def unsent_parameters(run: Run) -> list[str]:
    """Some models refuse a temperature or a seed. It is then left out, and a paper must not say that it was used."""
    asked = Trial.objects.filter(condition__run=run).values_list("agent__parameters", flat=True)[:1]
    names = [*(name for parameters in asked for name in parameters), "seed"]
    chats = run.job.ledger.filter(model__kind=LanguageModel.Kind.CHAT).exclude(outcome=Outcome.ERROR)
    # An erased call has lost all its parameters.
    chats = chats.exclude(parameters={})
    lacking = {name: Count("pk", filter=~Q(parameters__has_key=name)) for name in names}
    rows = chats.values("model__name").annotate(**lacking).order_by("model__name")
    return [f"{name} to {row['model__name']}" for row in rows for name in names if row[name]]


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return ", ".join(map(_shown, value)) if isinstance(value, list) else str(value)


def _mark(value: Any) -> str:
    """Stands for what is too long to show: equal marks mean equal content."""
    return "checksum " + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
