"""What an instrument must say: its items, how to put them, and how to score and report the answers."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from django import forms

from experiments.models import Item, Run
from experiments.observations import Observation, RunData, item_means
from experiments.reports.values import Section
from experiments.validation.batteries import Battery
from simulacra_site.accounts.models import Project
from simulacra_site.llm.prompts import read_prompts
from simulation.stimuli import Stimulus
from simulation.subjects import CHARACTER, Subject

PROMPTS = read_prompts(Path(__file__).parent / "prompts")


@dataclass(frozen=True)
class Draft:
    """An item before a run freezes it."""

    key: str
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    # Names for the groups that it belongs to. A figure links to its trials by one of them.
    tags: list[str] = field(default_factory=list)
    # A subject's items of one series are asked in order, and it remembers the earlier ones. Blank is asked alone.
    series: str = ""


class OptionsForm(forms.Form):
    """An instrument's own settings. Each has an initial value, and cleans to JSON that the form accepts again."""

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        self.project = project


class Instrument(ABC):
    name: str
    title: str
    description: str
    Options: type[OptionsForm] = OptionsForm
    # The prompts, by name, that a run freezes.
    prompts: tuple[str, ...] = ()
    # The scoring rule and its version. Change the version with the rule. Empty if answers get no score.
    scorer = ""
    # What `total` gives, and its range.
    measure = "Score"
    scale: tuple[float, float] = (0, 100)
    # Tags whose items a report totals apart, with their headings.
    splits: Mapping[str, str] = {}
    # What an item earns with no model at all.
    floors: Mapping[str, Callable[[Item], float]] = {}
    # A paper's totals by method, and whose they are.
    published: Mapping[str, float] = {}
    published_by = ""
    # Whether its answers are for people to judge in a study.
    is_judged = False
    # Whether it has a `human_sample`, which may rest on anyone in the project.
    has_human_sample = False
    # Whom it can be put to. The launch page offers the methods that simulate these.
    subject_kinds: tuple[str, ...] = (CHARACTER,)

    def materials(self, project: Project, options: Mapping[str, Any]) -> dict[str, Any]:
        """What the options point to in the project, copied for the run to freeze as `run.materials`."""
        return {}

    def built_in_battery(self) -> Battery | None:
        """Its own questions, if people can answer them too."""
        return None

    def battery(self, run: Run) -> Battery | None:
        """The questions that this run froze, as people answer them. The run need not be saved."""
        return self.built_in_battery()

    def own_subjects(self, run: Run, kind: str) -> list[Subject]:
        """For a method that simulates something other than characters."""
        return []

    def arms(self, run: Run) -> list[Mapping[str, Collection[str]]]:
        """For each experiment in it, the keys of each arm's items. An assignment names one arm of each, with commas."""
        return []

    def assignments(self, subjects: Sequence[Subject], *, run: Run) -> dict[Subject, str]:
        """Each subject's arm, if that depends on who else is asked. Frozen by id as `run.materials["assignments"]`."""
        return {}

    @abstractmethod
    def items(self, subject: Subject, *, run: Run, rng: random.Random) -> list[Draft]:
        """`rng` is seeded by the run and the subject. Raise UserError if the subject does not fit."""

    def asked(self, items: Sequence[Item], *, run: Run, repetition: int) -> Sequence[Item]:
        """All of one subject's items, in the order that a repetition asks them; the same under every method."""
        return items

    @abstractmethod
    def stimulus(self, item: Item, *, run: Run, rng: random.Random) -> Stimulus:
        """`rng` is seeded by the run, item and repetition. A closed answer is read from the key "answer"."""

    def score(self, item: Item, answer: Any) -> float | None:
        """Of one answered trial."""
        return None

    def total(self, observations: Sequence[Observation], *, run: Run) -> float | None:
        """One subject's figure under one condition, from all its trials. None if it has none."""
        means = item_means(observations)
        return 100 * fmean(mean for _, mean in means) if means else None

    def expected(self, item: Item) -> str:
        """The right answer, if there is one."""
        return ""

    def human_sample(self, data: RunData) -> dict[str, Any]:
        """JSON that names nobody, read from people's stored answers whenever the run is reported or exported."""
        return {}

    def sections(self, data: RunData, totals: list[Section]) -> list[Section]:
        """The report. `totals` are the usual sections on `total`, to keep, add to or replace."""
        return totals


def seeded(*parts: object) -> random.Random:
    # A string seed is hashed with SHA-512, so it means the same in every process.
    return random.Random("\n".join(map(str, parts)))
