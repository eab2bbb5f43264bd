"""Five published between-subjects experiments, adapted, for comparing agents' effects with people's."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from experiments.instruments.arms import Arms, dealt
from experiments.instruments.base import Draft, Instrument, OptionsForm, seeded
from experiments.instruments.questions import question_of, question_stimulus
from experiments.instruments.replication_designs import DESIGNS, Design, score_of
from experiments.instruments.replication_people import people_sample
from experiments.instruments.replication_report import replication_sections
from experiments.models import Item, Run
from experiments.observations import Observation, RunData
from experiments.reports.values import Section
from experiments.validation.batteries import Battery
from simulacra_site.accounts.models import Project
from simulation.stimuli import Stimulus
from simulation.subjects import CHARACTER, PERSON, Subject

ALL = "all"


class Replications(Instrument):
    name = "replications"
    title = "Five replications"
    description = (
        "Published experiments on blame, fairness, conflict, harm and trust, adapted. They need many subjects."
    )
    scorer = "replications/1"
    prompts = ("questionnaire_one", "questionnaire_open")
    has_human_sample = True
    subject_kinds = (CHARACTER, PERSON)

    class Options(OptionsForm):
        study = forms.ChoiceField(
            label="Experiment",
            initial=ALL,
            choices=[(ALL, "All five"), *((name, each.title) for name, each in DESIGNS.items())],
            help_text="A test needs two subjects in each arm, and Cooney et al. has four arms.",
        )

    def materials(self, project: Project, options: Mapping[str, Any]) -> dict[str, Any]:
        chosen = [each for name, each in DESIGNS.items() if options["study"] in (ALL, name)]
        title = self.title if options["study"] == ALL else f"{chosen[0].title}, adapted"
        return {"title": title, "designs": [each.model_dump(mode="json", exclude_defaults=True) for each in chosen]}

    def built_in_battery(self) -> Battery:
        return self._battery(list(DESIGNS.values()))

    def battery(self, run: Run) -> Battery:
        return self._battery(_designs(run))

    def _battery(self, designs: list[Design]) -> Battery:
        questions = {key: each for design in designs for own in design.asked.values() for key, each in own.items()}
        return Battery(self.name, questions, family="")

    def arms(self, run: Run) -> list[Arms]:
        return [each.asked for each in _designs(run)]

    def assignments(self, subjects: Sequence[Subject], *, run: Run) -> dict[Subject, str]:
        """Afresh for each experiment, and for characters and people apart."""
        assigned: dict[Subject, list[str]] = {each: [] for each in subjects}
        for design in _designs(run):
            for kind in {each.kind for each in subjects}:
                own, rng = [each for each in subjects if each.kind == kind], seeded(run.seed, design.name, kind)
                for subject, arm in dealt(own, design.asked, battery=self.name, rng=rng).items():
                    assigned[subject].append(arm)
        return {subject: ", ".join(arms) for subject, arms in assigned.items()}

    def items(self, subject: Subject, *, run: Run, rng: random.Random) -> list[Draft]:
        drafts = []
        for design, arm in zip(_designs(run), run.materials["assignments"][str(subject.id)].split(", "), strict=True):
            series = design.name if len(design.asked[arm]) > 1 else ""
            for key, each in design.asked[arm].items():
                question = each.model_dump(exclude={"text"}, exclude_defaults=True)
                data = {"question": question, "study": design.name, "arm": arm, "counted": design.counted}
                drafts.append(Draft(key, each.text, data, [design.name, f"{design.name} {arm}"], series))
        return drafts

    def stimulus(self, item: Item, *, run: Run, rng: random.Random) -> Stimulus:
        return question_stimulus(question_of(item), item.text, prompts=run.prompts, rng=rng)

    def score(self, item: Item, answer: Any) -> float | None:
        return score_of(question_of(item), answer, counted=item.data["counted"])

    def total(self, observations: Sequence[Observation], *, run: Run) -> None:
        """An effect belongs to a sample, and no subject has one."""

    def human_sample(self, data: RunData) -> dict[str, Any]:
        return people_sample(data, _designs(data.run), battery=self.name)

    def sections(self, data: RunData, totals: list[Section]) -> list[Section]:
        return replication_sections(data, _designs(data.run))


def _designs(run: Run) -> list[Design]:
    return [Design.model_validate(each) for each in run.materials["designs"]]
