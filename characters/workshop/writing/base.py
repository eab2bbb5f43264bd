"""What every writing job shares: it makes pieces, and its pieces become one revision."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from characters.workshop.models import Piece, Revision, Stage
from characters.workshop.passages import Passage, dump, load, replaced
from characters.workshop.stages import Material, add_revision, foundation_of, lock, standing_instructions
from characters.workshop.writing.critique import start_model_checks_if_wanted
from characters.workshop.writing.wording import PROMPTS, describe
from simulacra_site.accounts.models import Role, User
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.answers import AnswerFormat, Reply
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.llm.prompts import Part, fill, message
from simulacra_site.llm.tasks import ModelTask
from simulacra_site.text import clean_json

Made = dict[str, Any]
NOT_REACHED = "The model was stopped before it came to this."
CUT_OFF = "The model’s answer was cut off here, at its limit of length."


def unusable(what: str, reply: Reply, why: str = "") -> dict[str, str]:
    return {"what": what, "why": why or Outcome(reply.outcome).label, "text": reply.text}


def made(passages: Sequence[Passage], problems: Sequence[Mapping[str, str]] = ()) -> Made:
    return {"passages": dump(passages), "problems": list(problems)}


class Writing(ModelTask):
    """Starts from `passages`. Unless a subclass says otherwise, each item replaces the passage that its key names."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        given = job.arguments
        self.stage = Stage.objects.select_related("draft").get(pk=given["stage"])
        self.material = Material(Revision.objects.get(pk=given["based_on"]))
        self.profile = self.material.profile
        self.model = LanguageModel.objects.select_related("endpoint").get(pk=given["model"])
        self.passages = load(given["passages"])
        self.plan: dict[str, Any] = given["plan"]

    @classmethod
    def start(
        cls,
        stage: Stage,
        *,
        by: User | None,
        passages: Sequence[Passage],
        plan: Mapping[str, Any],
        title: str = "",
        **arguments: Any,
    ) -> None:
        """For a locked stage. `plan` has an entry for each item."""
        model, character, foundation = default_chat_model(), stage.draft.character, foundation_of(stage)
        assert foundation
        arguments |= {
            "stage": str(stage.pk),
            "based_on": str(foundation.pk),
            "model": str(model.pk),
            "passages": dump(passages),
            "plan": dict(plan),
            "instructions": standing_instructions(stage),
        }
        stage.job = start_job(
            cls,
            project=character.project,
            title=f"{character}: {title or stage.part.label.lower()}",
            keys=plan,
            started_by=by,
            arguments=clean_json(arguments),
            concurrency=model.default_concurrency,
            role=Role.REVIEWER,
        )
        stage.status, stage.since = Stage.Status.WRITING, timezone.now()
        stage.save(update_fields=["job", "status", "since"])

    @abstractmethod
    async def perform(self, item: Item, loaded: Any) -> Made: ...

    async def ask(
        self,
        item: Item,
        step: str,
        *parts: str | Part,
        max_tokens: int,
        answer_format: AnswerFormat | None = None,
        instruction: str = "",
    ) -> Reply:
        """The profile comes first and never varies, so that an endpoint can cache it."""
        wishes = "\n".join(f"- {each}" for each in [*self.job.arguments["instructions"], instruction] if each)
        messages = [
            message("system", PROMPTS["writer"], describe(self.profile)),
            message("user", *parts, fill(PROMPTS["instructions"], instructions=wishes) if wishes else ""),
        ]
        return await self.client(item, subjects=[self.stage.draft_id]).chat(
            step,
            self.model,
            messages,
            max_tokens=min(max_tokens, self.model.context_tokens // 2),
            answer_format=answer_format,
            parameters={"temperature": 0.7},
        )

    def sent_back(self, passage: Passage) -> str:
        """What an instruction such as "make the second option harder" refers to."""
        if not (passage.whole_text and self.plan[passage.id]):
            return ""
        lines = (f"{name}: {text}" for name, text in passage.fields.items() if text and name != "kind")
        return fill(PROMPTS["sent_back"], text="\n".join(lines))

    def store(self, results: Sequence[tuple[Item, Any]]) -> None:
        Piece.objects.bulk_create(Piece(job=self.job, key=item.key, data=clean_json(data)) for item, data in results)

    def pieces(self) -> dict[str, Made]:
        return dict(Piece.objects.filter(job=self.job).order_by("pk").values_list("key", "data"))

    def assemble(self, pieces: Mapping[str, Made]) -> list[Passage]:
        unreached = {each.id: [each.but(problem=NOT_REACHED)] for each in self.passages if each.id in self.plan}
        return replaced(self.passages, unreached | {key: load(piece["passages"]) for key, piece in pieces.items()})

    def progress(self, pieces: Mapping[str, Made]) -> dict[str, Any]:
        """Fields of the revision that say how far the stage has come."""
        return {}

    def make_revision(self, stage: Stage, **more: Any) -> Revision:
        pieces = self.pieces()
        return add_revision(
            stage,
            self.assemble(pieces),
            Revision.Origin.WRITTEN if pieces else Revision.Origin.CARRIED,
            model=self.model if pieces else None,
            job=self.job,
            problems=[problem for piece in pieces.values() for problem in piece["problems"]],
            **{"note": self.job.arguments.get("note", ""), **self.progress(pieces), **more},
        )

    def finish(self) -> None:
        stage = lock(self.stage)
        # Otherwise an earlier stage changed, or a person took over, while this was at work.
        if stage.job_id == self.job.pk:
            start_model_checks_if_wanted(self.make_revision(stage), by=self.job.started_by)
