"""Making and loading agents."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_embedding_model
from simulacra_site.llm.models import LanguageModel
from simulation.methods.base import Method
from simulation.methods.registry import METHODS, method_named
from simulation.models import Agent, PromptSet
from simulation.people.fitting import material_for, require_fit, retrieves
from simulation.prompt_sets import BUILT_IN
from simulation.subjects import PERSON, Subject

# Stated and recorded, since endpoints' own defaults differ.
DEFAULT_PARAMETERS = {"temperature": 0.7}


@dataclass(frozen=True)
class Setup:
    """An agent, but for its subject."""

    method: str
    model: LanguageModel
    inner_model: LanguageModel | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    prompt_set: PromptSet | None = None
    # Chooses what a lesion removes.
    seed: int = 1
    # The default one, if not given.
    embedding_model: LanguageModel | None = None


def agent_for(project: Project, subject: Subject, setup: Setup) -> Agent:
    """The same choices always give the same agent."""
    agent = unsaved_agent(project, subject, setup)
    Agent.objects.bulk_create([agent], ignore_conflicts=True)
    return Agent.objects.get(digest=agent.digest)


def unsaved_agent(project: Project, subject: Subject, setup: Setup) -> Agent:
    method = method_named(setup.method)
    if method.subject_kind != subject.kind:
        raise wrong_kind(method, subject)
    if is_person := subject.kind == PERSON:
        require_fit(method, [subject])
    embeds = method.recalls or retrieves(method, subject, setup.model)
    fields = {
        "project": project,
        "subject_name": subject.name,
        "version": subject.version,
        "material": material_for(method, subject, seed=setup.seed) if is_person else subject.material,
        "method": method.name,
        "model": setup.model,
        "inner_model": setup.inner_model if method.has_inner_agents and setup.inner_model != setup.model else None,
        "embedding_model": (setup.embedding_model or default_embedding_model()) if embeds else None,
        "parameters": {**DEFAULT_PARAMETERS, **setup.parameters},
        "prompt_set": setup.prompt_set,
        "prompts": {**BUILT_IN, **(setup.prompt_set.texts if setup.prompt_set else {})},
    }
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True, default=lambda row: str(row.pk)).encode()).hexdigest()
    return Agent(subject=subject.id, digest=digest, **fields)


def wrong_kind(method: Method, subject: Subject) -> UserError:
    fitting = [name for name, each in METHODS.items() if each.subject_kind == subject.kind and not each.variant_of]
    return UserError(
        f"The method {method.name} simulates a {method.subject_kind}, and {subject.name} is a {subject.kind}. "
        f"For a {subject.kind}, use one of: {', '.join(fitting)}."
    )


def ready_agents() -> QuerySet[Agent]:
    """With all that answering needs, so that none of it is fetched from async code."""
    return Agent.objects.select_related(
        "version", "model__endpoint", "inner_model__endpoint", "embedding_model__endpoint"
    )


def models_of(agents: QuerySet[Agent]) -> set[LanguageModel]:
    """Every model that these of `ready_agents` can call."""
    used = ((each.model, each.inner_model, each.embedding_model) for each in agents.defer("version__data"))
    return {model for models in used for model in models if model}
