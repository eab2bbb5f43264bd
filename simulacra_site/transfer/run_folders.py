"""A run as a folder: its trials, what was asked and of whom, every call, and the report."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from characters.models import CharacterVersion
from experiments.instruments.base import Instrument
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Item, Response, Run, Score, Trial
from experiments.observations import lean_items, load_run_data
from experiments.reports.report import report_of
from experiments.rescoring import require_scored
from experiments.results import results_of
from experiments.validation.people import People, people_without_answers
from experiments.validation.stored import RunReport
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.llm.models import Block, Call, LanguageModel
from simulacra_site.privacy.exports import record_export, subjects_of
from simulacra_site.transfer import run_people
from simulacra_site.transfer import run_sheets as sheets
from simulacra_site.transfer.folders.codebook import codebook
from simulacra_site.transfer.folders.figures import report_files
from simulacra_site.transfer.folders.kinds import File, Kind
from simulacra_site.transfer.folders.reading import Folder
from simulacra_site.transfer.folders.sheets import json_file, text_file
from simulacra_site.transfer.run_checks import run_problems
from simulation.models import Agent

BATCH = 1000
_OF_A_SUBJECT = ("run", "subject", "subject_name", "fingerprint", "version")
Thing = TypeVar("Thing")


class RunFolder(Kind):
    name = "run"

    def records(self, project: Project) -> QuerySet[Run]:
        return project.runs.select_related("job", "project")

    def admit(self, record: Run, *, user: User) -> None:
        if not (kept := RunReport.of(record).stored("page")) or kept["needs_rescoring"]:
            require_scored(record)
        record_export(
            project=record.project, by=user, what=f"the folder of run {record.number}", subjects=subjects_of(record)
        )
        characters = record.items.filter(version__isnull=False).values_list("subject", flat=True).distinct()
        record_sightings(user=user, project=record.project, kind=Sighting.Kind.RUN, targets=[record.pk])
        record_sightings(user=user, project=record.project, kind=Sighting.Kind.CHARACTER, targets=characters)

    def files(self, record: Run) -> Iterator[File]:
        instrument = INSTRUMENTS[record.instrument]
        firsts = list(
            record.items.order_by("subject_name", "subject").distinct("subject_name", "subject").only(*_OF_A_SUBJECT)
        )
        people = people_without_answers(record, instrument.battery(record), [each.subject for each in firsts])
        described, others = sheets.SHEETS, sheets.OTHER_FILES
        if people:
            described, others = [*described, *run_people.SHEETS], others | run_people.OTHER_FILES
            yield from run_people.people_files(people)
        yield codebook(title=str(record), about=_about(record, people), sheets=described, others=others)
        yield json_file(sheets.PARAMETERS, _parameters(record, instrument))
        yield json_file(sheets.MATERIALS, record.materials)
        if instrument.has_human_sample and (sample := instrument.human_sample(load_run_data(record, scorer=""))):
            yield json_file(sheets.HUMAN_SAMPLE, sample)
        yield sheets.CONDITIONS.file(_conditions(record))
        yield sheets.SUBJECTS.file(_subjects(firsts))
        yield sheets.ITEMS.file(_item(item, instrument) for item in lean_items(record.items.all()))
        yield sheets.TRIALS.file(_trials(record, instrument))
        yield sheets.TRACES.file(_traces(record))
        yield from _agents_and_prompts(record)
        yield from _calls_and_blocks(record)
        kept = RunReport.of(record).stored("whole")
        yield from report_files(kept["sections"] if kept else report_of(results_of(record)))

    def problems(self, folder: Folder) -> Iterator[str]:
        return run_problems(folder)


def _about(run: Run, people: People | None) -> str:
    about = (
        "A run of Simulacra. Every answer in it is a language model's. The credits and licences are in subjects.csv."
    )
    if people:
        about += " **The exception is `people/`, which holds real participants' own answers and subgroups.**"
    if run.project.participants.filter(pk__in=run.items.values("subject")).exists():
        about += " **Its agents are of real participants, whose material is quoted in its prompts, traces and agents.**"
    if run.job.status != run.job.Status.FINISHED:
        about += f" **The run was not complete** ({run.job.status}): a trial with no outcome has no response."
    return about


def _parameters(run: Run, instrument: Instrument) -> dict[str, Any]:
    return {
        "run": run.pk,
        "number": run.number,
        "name": run.name,
        "launched_at": run.created_at.isoformat(timespec="seconds"),
        "status": run.job.status,
        "instrument": run.instrument,
        "scorer": instrument.scorer,
        "options": run.options,
        "seed": run.seed,
        "repeats": run.repeats,
    }


def _conditions(run: Run) -> Iterator[dict[str, Any]]:
    for each in run.conditions.select_related("model__endpoint"):
        provider = "local" if each.model.endpoint.is_embedded else each.model.endpoint.provider
        yield {"condition": each.label, "method": each.method, "model": each.model.name, "provider": provider}


def _subjects(items: list[Item]) -> Iterator[dict[str, Any]]:
    """From one item of each."""
    versions = CharacterVersion.objects.defer("data").in_bulk(filter(None, (item.version_id for item in items)))
    for item in items:
        version = versions.get(item.version_id)
        yield {
            "subject": item.subject,
            "name": item.subject_name,
            "fingerprint": item.fingerprint,
            "version": item.version_id,
            "version_number": version and version.number,
            "status": version and version.status,
            "credit": version and version.credit,
            "licence": version and version.licence,
        }


def _item(item: Item, instrument: Instrument) -> dict[str, Any]:
    return {**vars(item), "item": item.key, "expected": instrument.expected(item)}


def _trials(run: Run, instrument: Instrument) -> Iterator[dict[str, Any]]:
    score = Score.objects.filter(response=OuterRef("pk"), scorer=instrument.scorer).values("value")
    fields = {
        "trial": "pk",
        "condition": "condition__label",
        "subject": "item__subject",
        "subject_name": "item__subject_name",
        "item": "item__key",
        "repetition": "repetition",
        "position": "position",
        "agent": "agent",
        "outcome": "response__outcome",
        "text": "response__text",
        "answer": "response__answer",
        "score": "score",
        "incomplete": "response__degraded",
    }
    trials = (
        Trial.objects.filter(condition__run=run)
        .annotate(score=Subquery(score))
        .order_by("item__subject_name", "item__subject", "condition__position", "repetition", "position")
    )
    return (dict(zip(fields, row, strict=True)) for row in trials.values_list(*fields.values()).iterator(BATCH))


def _traces(run: Run) -> Iterable[dict[str, Any]]:
    traced = Response.objects.filter(trial__condition__run=run).exclude(trace={}).order_by("pk")
    return traced.values("trial", "trace").iterator(BATCH)  # type: ignore[return-value]


def _agents_and_prompts(run: Run) -> Iterator[File]:
    agents = Agent.objects.filter(pk__in=Trial.objects.filter(condition__run=run).values("agent"))
    agents = agents.select_related("model", "inner_model", "embedding_model").order_by("subject_name", "method", "pk")
    folders: dict[str, str] = {}

    def row(agent: Agent) -> dict[str, Any]:
        models = {name: getattr(agent, name) for name in ("model", "inner_model", "embedding_model")}
        return {
            **vars(agent),
            **{name: model and model.name for name, model in models.items()},
            "agent": agent.pk,
            "prompts": folders.setdefault(json.dumps(agent.prompts), f"prompts/methods-{len(folders) + 1}/"),
        }

    yield sheets.AGENTS.file(map(row, agents.iterator(BATCH)))
    templates = {folder: json.loads(texts) for texts, folder in folders.items()}
    for folder, texts in {sheets.INSTRUMENT_PROMPTS: run.prompts, **templates}.items():
        yield from (text_file(f"{folder}{name}.txt", text) for name, text in texts.items())


def _calls_and_blocks(run: Run) -> Iterator[File]:
    """The ledger's digests are salted, so blocks go by a plain checksum that a reader can confirm."""
    checksums: dict[str, str] = {}
    models = dict(LanguageModel.objects.values_list("pk", "name"))

    def calls() -> Iterator[dict[str, Any]]:
        # The calls about someone who withdrew have lost their text and their trials.
        ledger = run.job.ledger.exclude(fingerprint="", messages=[])
        for batch in _batches(ledger.defer("subjects").order_by("pk").iterator(BATCH)):
            parts = (part for call in batch for each in call.messages for part in each["parts"])
            new = {part["block"] for part in parts if isinstance(part, dict)} - checksums.keys()
            for digest, text in Block.objects.filter(pk__in=new).order_by("pk").values_list("pk", "text"):
                checksums[digest] = hashlib.sha256(text.encode()).hexdigest()
            trials = _trials_called_for(batch)
            for call in batch:
                start = max((each for each in trials[call.item] if call.step.startswith(each)), key=len, default="")
                yield {
                    **vars(call),
                    "trial": trials[call.item].get(start),
                    "step": call.step.removeprefix(start),
                    "model": models[call.model_id],
                    "messages": [{"role": each["role"], "parts": named(each["parts"])} for each in call.messages],
                    "cost": None if call.cost is None else float(call.cost),
                    "sent_at": call.created_at.isoformat(),
                }

    def named(parts: list[Any]) -> list[Any]:
        kept = ["[erased]" if isinstance(part, dict) and part["block"] not in checksums else part for part in parts]
        return [{"block": checksums[part["block"]]} if isinstance(part, dict) else part for part in kept]

    def blocks() -> Iterator[dict[str, Any]]:
        for digests in _batches({checksum: digest for digest, checksum in checksums.items()}.values()):
            found = Block.objects.in_bulk(digests)
            yield from ({"block": checksums[digest], "text": found[digest].text} for digest in digests)

    yield sheets.CALLS.file(calls())
    yield sheets.BLOCKS.file(blocks())


def _trials_called_for(calls: list[Call]) -> dict[str, dict[str, UUID]]:
    """By the job's item and the start of the step. A series is one item, and its steps start with each key asked."""
    trials: dict[str, dict[str, UUID]] = defaultdict(dict)
    asked = Trial.objects.filter(job_item__in={call.item for call in calls})
    for pk, job_item, key, series in asked.values_list("pk", "job_item", "item__key", "item__series"):
        trials[str(job_item)][f"{key}: " if series else ""] = pk
    return trials


def _batches(things: Iterable[Thing]) -> Iterator[list[Thing]]:
    rest = iter(things)
    while batch := list(islice(rest, BATCH)):
        yield batch
