"""A run before it is launched: what would be asked of whom, checked, with nothing stored and no model called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from characters.interviews.clearance import refuse_for
from characters.interviews.models import Participant, Population
from characters.models import CharacterVersion
from experiments.casting import cast, consent_refusals, retrieved_from
from experiments.instruments.base import PROMPTS, Draft, Instrument, seeded
from experiments.instruments.registry import instrument_in
from experiments.models import Item, Run
from experiments.withholding import categories_of
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.budget import check_budget_can_hold
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.models import LanguageModel
from simulacra_site.text import counted
from simulation.agents import Setup, wrong_kind
from simulation.methods.registry import METHODS, method_named
from simulation.models import PromptSet
from simulation.subjects import CHARACTER, PERSON, Subject

MOST_TRIALS = 1_000_000
MOST_REPEATS = 1000


class _Items(Mapping[Subject, list[Item]]):
    """A subject's are made when first wanted: checking a run of a thousand people needs only a dozen's."""

    def __init__(self, plan: "Plan") -> None:
        self._plan, self._made = plan, dict[Subject, list[Item]]()

    def __getitem__(self, subject: Subject) -> list[Item]:
        if subject not in self._made:
            self._made[subject] = self._plan.new_items(subject)
        return self._made[subject]

    def __iter__(self) -> Iterator[Subject]:
        return iter(self._plan.drafts)

    def __len__(self) -> int:
        return len(self._plan.drafts)


@dataclass(frozen=True)
class Plan:
    instrument: Instrument
    # Neither the run nor its items are saved yet.
    run: Run
    drafts: dict[Subject, list[Draft]]
    # One for each condition, by its label.
    setups: dict[str, Setup]

    @cached_property
    def items(self) -> Mapping[Subject, list[Item]]:
        return _Items(self)

    def new_items(self, subject: Subject) -> list[Item]:
        about = {
            "subject": subject.id,
            "subject_name": subject.name,
            "fingerprint": subject.fingerprint,
            "version": subject.version,
        }
        return [
            Item(run=self.run, position=position, subjects=[subject.id], **about, **vars(draft))
            for position, draft in enumerate(self.drafts[subject])
        ]

    def setups_for(self, subject: Subject) -> dict[str, Setup]:
        return {label: each for label, each in self.setups.items() if METHODS[each.method].subject_kind == subject.kind}

    def asked(self, subject: Subject, repetition: int) -> Sequence[Item]:
        return self.instrument.asked(self.items[subject], run=self.run, repetition=repetition)

    @cached_property
    def trials(self) -> int:
        return self.run.repeats * sum(len(self.setups_for(subject)) * len(own) for subject, own in self.drafts.items())

    @property
    def models(self) -> list[LanguageModel]:
        used = (model for setup in self.setups.values() for model in (setup.model, setup.inner_model))
        return list(dict.fromkeys(filter(None, used)))

    def check(self, *, budget: Decimal | None) -> None:
        """All that a launch may be refused for."""
        self.require_consent()
        if budget is not None:
            self.check_budget_can_hold()

    def require_consent(self) -> None:
        if people := [subject for subject in self.items if subject.kind == PERSON]:
            refuse_for(list(consent_refusals(people, _for_people(self.setups.values())).values()))

    def check_budget_can_hold(self) -> None:
        embeds = any(METHODS[setup.method].recalls or setup.embedding_model for setup in self.setups.values())
        check_budget_can_hold([*self.models, *([default_embedding_model()] if embeds else [])])

    @property
    def default_concurrency(self) -> int:
        return min(model.default_concurrency for model in self.models)


def plan_run(
    *,
    project: Project,
    instrument: str,
    methods: Sequence[str],
    versions: Sequence[CharacterVersion] = (),
    participants: Sequence[Participant] = (),
    population: Population | None = None,
    skip_unfit: bool = False,
    repeats: int = 1,
    seed: int = 1,
    options: Mapping[str, Any] | None = None,
    models: Sequence[LanguageModel] = (),
    inner_model: LanguageModel | None = None,
    parameters: Mapping[str, Any] | None = None,
    prompt_set: PromptSet | None = None,
    name: str = "",
    is_sample: bool = False,
) -> Plan:
    """A condition for each method under each model, and a trial for each item, condition and repetition.

    A person whom a method does not fit, or whose consent does not cover a model, is refused unless `skip_unfit`.
    """
    chosen, implied = instrument_in(project, instrument)
    versions, models = list(dict.fromkeys(versions)), list(dict.fromkeys(models)) or [default_chat_model()]
    methods = list(dict.fromkeys(method_named(each).name for each in methods))
    setups = [
        Setup(method, model, inner_model, parameters or {}, prompt_set, seed) for model in models for method in methods
    ]
    if not setups:
        raise UserError("A run needs at least one method.")
    if not 1 <= repeats <= MOST_REPEATS:
        raise UserError(f"A run repeats each trial from 1 to {MOST_REPEATS:,} times.")
    settings = cleaned_options(chosen, project, {**(options or {}), **implied})
    run = Run(
        project=project,
        instrument=chosen.name,
        seed=seed,
        repeats=repeats,
        options=settings,
        prompts={each: PROMPTS[each] for each in chosen.prompts},
        materials=chosen.materials(project, settings),
        is_sample=is_sample,
    )
    if (participants or population or _for_people(setups)) and PERSON not in chosen.subject_kinds:
        raise UserError(
            f"{chosen.name} rests on a character’s own story, so it cannot be put to agents of real people."
        )
    people = cast(run, participants, population, _for_people(setups), skip_unfit=skip_unfit)
    _require_a_method_for(people, methods)
    if _for_people(setups):
        _require_a_method_for([Subject.of(each) for each in versions], methods)
    if any("answers" in METHODS[each].needs for each in methods):
        run.materials["categories"] = categories_of(chosen, run)
    subjects = [subject for method in methods for subject in _subjects(chosen, run, method, versions, people)]
    if assigned := chosen.assignments(list(dict.fromkeys(subjects)), run=run):
        run.materials["assignments"] = {str(subject.id): arm for subject, arm in assigned.items()}
    drafts = {subject: _drafts(chosen, run, subject) for subject in dict.fromkeys(subjects)}
    asked = (
        population.name if population and not participants and not versions else counted(len(drafts), *_unit(drafts))
    )
    run.name = name or f"{run.materials.get('title', chosen.title)}, {asked}".replace("?, ", "? ")[:200]
    plan = Plan(chosen, run, drafts, _with_retrieval(run, dict(zip(_labels(setups), setups, strict=True)), people))
    if plan.trials > MOST_TRIALS:
        raise UserError(f"That makes {plan.trials:,} trials, and a run holds {MOST_TRIALS:,}. Split it into several.")
    return plan


def cleaned_options(instrument: Instrument, project: Project, options: Mapping[str, Any]) -> dict[str, Any]:
    fields = instrument.Options(project=project).fields
    if unknown := [name for name in options if name not in fields]:
        raise UserError(f"{instrument.name} has no option “{unknown[0]}”. Its options: {', '.join(fields) or 'none'}.")
    form = instrument.Options({**{name: field.initial for name, field in fields.items()}, **options}, project=project)
    if not form.is_valid():
        raise UserError(" ".join(f"{name}: {problems[0]}" for name, problems in form.errors.items()))
    return form.cleaned_data


def _require_a_method_for(subjects: Sequence[Subject], methods: Sequence[str]) -> None:
    if subjects and all(METHODS[each].subject_kind != subjects[0].kind for each in methods):
        raise wrong_kind(METHODS[methods[0]], subjects[0])


def _with_retrieval(run: Run, setups: dict[str, Setup], people: Sequence[Subject]) -> dict[str, Setup]:
    """The run keeps whose transcripts are too long to show whole."""
    found = {label: [str(each.id) for each in retrieved_from(people, setup)] for label, setup in setups.items()}
    if not any(found.values()):
        return setups
    run.materials["retrieved"] = {label: ids for label, ids in found.items() if ids}
    model = default_embedding_model()
    return {label: replace(setup, embedding_model=model) for label, setup in setups.items()}


def _for_people(setups: Iterable[Setup]) -> list[Setup]:
    return [each for each in setups if METHODS[each.method].subject_kind == PERSON]


def _unit(subjects: Iterable[Subject]) -> tuple[str, str]:
    kinds = {each.kind for each in subjects}
    noun = "character" if kinds == {CHARACTER} else "subject"
    return ("person", "people") if kinds == {PERSON} else (noun, f"{noun}s")


def _subjects(
    instrument: Instrument, run: Run, method: str, versions: Sequence[CharacterVersion], people: list[Subject]
) -> list[Subject]:
    if (kind := METHODS[method].subject_kind) == PERSON:
        if not people:
            raise UserError(f"The method {method} simulates real people. Choose participants or a population.")
        return people
    if kind != CHARACTER:
        if own := instrument.own_subjects(run, kind):
            return own
        raise UserError(f"The method {method} simulates a {kind}, and {instrument.name} has none to give it.")
    if not versions:
        raise UserError(
            f"The method {method} needs a sealed character. Choose one; or import one, or make one in the workshop."
        )
    if strangers := [each.character.name for each in versions if each.character.project_id != run.project_id]:
        raise UserError(f"{strangers[0]} belongs to another project.")
    return [Subject.of(version) for version in versions]


def _drafts(instrument: Instrument, run: Run, subject: Subject) -> list[Draft]:
    if drafts := instrument.items(subject, run=run, rng=seeded(run.seed, subject.fingerprint)):
        return drafts
    raise UserError(f"This instrument has nothing to ask {subject.name}. Leave that {subject.kind} out.")


def _labels(setups: Sequence[Setup]) -> list[str]:
    models = {setup.model for setup in setups}
    if len(models) == 1:
        return [setup.method for setup in setups]
    names_differ = len({model.name for model in models}) == len(models)
    return [f"{each.method} · {each.model}{'' if names_differ else f' at {each.model.endpoint}'}" for each in setups]
