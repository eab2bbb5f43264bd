"""An instrument as a person sees it. Its items come from the code that makes a run's, so their keys are the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from characters.interviews.models import Participant
from experiments.instruments.base import PROMPTS, seeded
from experiments.instruments.questions import range_in_words
from experiments.instruments.registry import INSTRUMENTS, instrument_in
from experiments.library.questionnaires import Question
from experiments.models import Item, Run
from experiments.plans import cleaned_options
from experiments.validation.batteries import Battery
from experiments.waves.models import Part
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulation.subjects import PERSON, people_as_subjects


@dataclass(frozen=True)
class Step:
    """One question on one page."""

    key: str
    question: Question
    text: str
    hint: str
    # Those that come just before it, and those read on earlier pages.
    passages: list[str]
    earlier_passages: list[str]
    # In the order shown, each with its place among the question's own.
    options: list[tuple[int, str]]


def frozen_part(project: Project, name: str, options: Mapping[str, Any]) -> Part:
    """Not yet saved. `name` and `options` are as for a run."""
    instrument, implied = instrument_in(project, name)
    settings = cleaned_options(instrument, project, {**options, **implied})
    # People's norms are for a run's report, and can be large.
    materials = {key: value for key, value in instrument.materials(project, settings).items() if key != "people"}
    prompts = {each: PROMPTS[each] for each in instrument.prompts}
    part = Part(instrument=instrument.name, options=settings, materials=materials, prompts=prompts)
    battery = instrument.battery(run_of(part))
    if battery is None or PERSON not in instrument.subject_kinds:
        raise UserError(
            f"{instrument.title} is about a character's own life or needs a model, so people cannot take it."
        )
    part.battery, part.title = battery.name, materials.get("title", instrument.title)
    if instrument.name == "questionnaire":
        part.title = f"{part.title}, version {materials['version']}"
    elif "inventory_title" in materials:
        part.title = f"{part.title}: {materials['inventory_title']}"
    return part


def run_of(part: Part, **materials: Any) -> Run:
    """A run that is never saved, for the instrument to read."""
    frozen = {"options": part.options, "prompts": part.prompts, "materials": {**part.materials, **materials}}
    return Run(instrument=part.instrument, seed=1, repeats=1, **frozen)


def battery_of(part: Part) -> Battery:
    battery = INSTRUMENTS[part.instrument].battery(run_of(part))
    assert battery is not None
    return battery


class Paper:
    """The questions of one part for one person in one wave, in order."""

    def __init__(self, part: Part, participant: Participant, *, wave: int, arms: list[str]) -> None:
        self.instrument, self.battery, self.wave = INSTRUMENTS[part.instrument], battery_of(part), wave
        [subject] = people_as_subjects([participant])
        self.run = run_of(part, assignments={str(subject.id): ", ".join(arms)})
        drafts = self.instrument.items(subject, run=self.run, rng=seeded(self.run.seed, subject.fingerprint))
        items = [Item(fingerprint=subject.fingerprint, **vars(each)) for each in drafts]
        self.items = list(self.instrument.asked(items, run=self.run, repetition=wave))
        if part.instrument == "jung":
            # An agent sees each alone. A person would notice eighty in a row about one function.
            seeded(subject.fingerprint, wave).shuffle(self.items)

    def step(self, index: int) -> Step:
        item = self.items[index]
        question, rng = self.battery.questions[item.key], seeded(item.fingerprint, item.key, self.wave)
        stimulus = self.instrument.stimulus(item, run=self.run, rng=rng)
        read = dict.fromkeys(place for each in self.items[:index] for place in each.data.get("passages", ()))
        new = [place for place in item.data.get("passages", ()) if place not in read]
        parts = [*self._passages(new), item.text] if "passages" in item.data else stimulus.text.split("\n\n")
        *passages, text = parts
        options = list(enumerate(question.options))
        if question.shuffled:
            rng.shuffle(options)
        hints = {
            "open": stimulus.instruction,
            "number": f"Give a number{range_in_words(question)}.",
            "multiple": "Choose all that apply.",
        }
        return Step(
            item.key, question, text, hints.get(question.kind, ""), passages, self._passages(list(read)), options
        )

    def _passages(self, places: list[int]) -> list[str]:
        return [self.run.materials["questionnaire"]["items"][place]["text"] for place in places]
