"""Growing the biography into a life story, a paragraph a round, up to the next review."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import Any

from characters.workshop.models import ParagraphNote, Stage
from characters.workshop.passages import Passage, dump, load, paragraph, replaced
from characters.workshop.writing.base import Made, Writing, unusable
from characters.workshop.writing.prose import paragraphs_in, tokens_for
from characters.workshop.writing.scoring import LOWEST_SCORE, choose_paragraph, cosine, score_paragraphs
from characters.workshop.writing.wording import PROMPTS, TEXT, describe, texts
from simulacra_site.accounts.models import User
from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.answers import AnswerFormat, Reply, object_schema
from simulacra_site.llm.defaults import default_embedding_model
from simulacra_site.llm.models import LanguageModel
from simulacra_site.llm.prompts import Part, estimate_tokens, fill, message
from simulacra_site.text import one_line

# Fifty rounds of this reach the published 10,000 to 13,000 words.
WORDS_A_ROUND = 220
FEWEST_NEW_WORDS = 30
NEIGHBOURS = 5
SUMMARIES_A_CALL = 8
PARAGRAPHS_A_CHAPTER = 10
# Room for the task, the instructions and the answer's wrapping, when deciding whether the whole story fits.
SPARE_TOKENS = 600
PREPARE, TITLES = "prepare", "titles"


@dataclass
class Progress:
    story: list[Passage]
    notes: dict[str, ParagraphNote]
    summary_vector: list[float]
    has_stopped: bool
    new_notes: list[ParagraphNote] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)

    def summary_of(self, passage: Passage) -> str:
        note = self.notes.get(passage.digest)
        return note.summary if note else opening_of(passage.text)


def opening_of(text: str) -> str:
    return " ".join(text.split()[:25])


def retells(answer: str, original: str) -> bool:
    """Some models give only the new event. Put in the paragraph's place, that would erase approved text."""
    told, retold = (set(re.findall(r"\w{4,}", text.casefold())) for text in (original, answer))
    return 2 * len(told & retold) > len(told)


def expand_story(stage: Stage, story: Sequence[Passage], *, rounds_done: int, by: User | None) -> None:
    """Up to the next review. The last stretch ends by giving the chapters titles."""
    draft = stage.draft
    last = max(rounds_done, min(rounds_done + draft.review_every, draft.rounds))
    rounds = [f"round {number}" for number in range(rounds_done + 1, last + 1)]
    Expansion.start(
        stage,
        by=by,
        passages=story,
        plan=dict.fromkeys([PREPARE, *rounds, TITLES] if rounds else [TITLES], ""),
        title=f"life story, rounds {rounds_done + 1} to {last}" if rounds else "chapter titles",
        embedding_model=str(default_embedding_model().pk),
        rounds_done=rounds_done,
        is_last=last >= draft.rounds,
        # So that rounds which were sent back do not come out the same again.
        attempt=stage.revisions.count(),
    )


class Expansion(Writing):
    """A round makes three calls however long the story is: to expand, to summarise what is new, and to embed it."""

    in_order = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.embedder = LanguageModel.objects.select_related("endpoint").get(pk=job.arguments["embedding_model"])

    def load(self, items: Sequence[Item]) -> list[Progress]:
        pieces = self.pieces()
        story = self.assemble(pieces)
        notes = ParagraphNote.objects.filter(
            draft=self.stage.draft, embedding_model=self.embedder, digest__in=[each.digest for each in story]
        )
        vector = pieces.get(PREPARE, {}).get("summary_vector", [])
        return [Progress(story, {note.digest: note for note in notes}, vector, _has_stopped(pieces))]

    async def perform(self, item: Item, loaded: Progress) -> Made:
        step = {PREPARE: self._prepare, TITLES: self._give_titles}.get(item.key, self._expand)
        return {"replacements": {}, **await step(item, loaded), "problems": loaded.problems, "notes": loaded.new_notes}

    def store(self, results: Sequence[tuple[Item, Any]]) -> None:
        for item, piece in results:
            ParagraphNote.objects.bulk_create(piece["notes"], ignore_conflicts=True)
            super().store([(item, {name: value for name, value in piece.items() if name != "notes"})])

    def assemble(self, pieces: Mapping[str, Made]) -> list[Passage]:
        story = self.passages
        for piece in pieces.values():
            story = replaced(story, {key: load(stored) for key, stored in piece["replacements"].items()})
        return story

    def progress(self, pieces: Mapping[str, Made]) -> dict[str, Any]:
        rounds = self.job.arguments["rounds_done"] + sum("chosen" in piece for piece in pieces.values())
        stopped = _has_stopped(pieces)
        # Not the titles, which a reviewer who takes over can give by hand.
        has_every_round = set(self.plan) - {TITLES} <= set(pieces)
        return {
            "rounds": rounds,
            "is_complete": stopped or (has_every_round and self.job.arguments["is_last"]),
            "note": f"The expansion ended early: no paragraph scored {LOWEST_SCORE} or more." if stopped else "",
        }

    async def _prepare(self, item: Item, progress: Progress) -> Made:
        """Catch up with what reviewers changed, and summarise the story as it now stands."""
        unknown = list({each.digest: each for each in progress.story if each.digest not in progress.notes}.values())
        for start in range(0, len(unknown), SUMMARIES_A_CALL):
            await self._take_notes(item, f" {start}", unknown[start : start + SUMMARIES_A_CALL], progress)
        outline = "\n".join(progress.summary_of(each) for each in progress.story)
        reply = await self._ask_plainly(
            item, "story summary", Part(outline, keep=0, name="the outline"), PROMPTS["story_summary"], max_tokens=250
        )
        if not reply.answered:
            progress.problems.append(unusable("The story’s summary (its outline stood in)", reply))
        [vector] = await self._embed(item, "story vector", [reply.text if reply.answered else outline])
        return {"summary_vector": vector}

    async def _expand(self, item: Item, progress: Progress) -> Made:
        if progress.has_stopped:
            return {}
        notes = [progress.notes[each.digest] for each in progress.story]
        scores = score_paragraphs(
            [note.vector for note in notes], [note.elaborateness for note in notes], progress.summary_vector
        )
        place = choose_paragraph(scores, Random(f"{self.stage.draft.seed} {item.key} {self.job.arguments['attempt']}"))
        if place is None:
            return {"stopped": True}
        chosen = progress.story[place]
        words = len(chosen.text.split())
        room = tokens_for(words + WORDS_A_ROUND)
        task = fill(PROMPTS["expand"], name=self.profile.name, paragraph=chosen.text, words=WORDS_A_ROUND)
        reply = await self.ask(item, "expand", *self._context(progress, place, room), task, max_tokens=room)
        if retells(reply.text, chosen.text):
            kept, written = [], paragraphs_in(reply, chosen)
        else:
            kept, written = [chosen], paragraphs_in(reply, paragraph("", sources=chosen.sources))
        piece: Made = {"chosen": chosen.id, "score": scores[place]}
        if sum(len(each.text.split()) for each in kept + written) < words + FEWEST_NEW_WORDS:
            why = f"It added fewer than {FEWEST_NEW_WORDS} words" if reply.answered else ""
            progress.problems.append(unusable(item.key.capitalize(), reply, why))
            return piece
        await self._take_notes(item, "", written, progress)
        return {**piece, "replacements": {chosen.id: dump(kept + written)}}

    def _context(self, progress: Progress, place: int, room: int) -> list[Part]:
        """The whole story if it fits; if not, five paragraphs each side and summaries of the rest."""
        story = progress.story
        whole = [Part(PROMPTS["story_so_far"]), Part("\n\n".join(each.text for each in story), 0, "the story")]
        needed = estimate_tokens([message("user", describe(self.profile), *whole, story[place].text)])
        if needed + room + SPARE_TOKENS <= self.model.context_tokens:
            return whole
        start, end = max(place - NEIGHBOURS, 0), place + NEIGHBOURS + 1
        earlier, later = ("\n".join(map(progress.summary_of, part)) for part in (story[:start], story[end:]))
        near = [
            Part(each.text, keep=NEIGHBOURS + 1 - abs(index - place), name=f"paragraph {index + 1}")
            for index, each in enumerate(story[start:end], start)
        ]
        return [
            Part(PROMPTS["story_in_brief"]),
            Part(earlier, keep=0, name="summaries of earlier paragraphs"),
            *near,
            Part(later, keep=0, name="summaries of later paragraphs"),
        ]

    async def _take_notes(self, item: Item, batch: str, paragraphs: Sequence[Passage], progress: Progress) -> None:
        numbered = [Part(f"{n}. {each.text}", keep=0, name=f"paragraph {n}") for n, each in enumerate(paragraphs, 1)]
        reply = await self._ask_plainly(
            item,
            f"summarise{batch}",
            *numbered,
            fill(PROMPTS["summaries"], count=len(paragraphs)),
            max_tokens=tokens_for(35 * len(paragraphs)),
            answer_format=AnswerFormat(object_schema(summaries=texts(len(paragraphs)))),
        )
        if not reply.answered:
            what = f"Summaries for choosing the next paragraph, {item.key} (opening words stood in)"
            progress.problems.append(unusable(what, reply))
        given = reply.data["summaries"] if reply.answered else [""] * len(paragraphs)
        summaries = [one_line(text) or opening_of(each.text) for text, each in zip(given, paragraphs, strict=True)]
        vectors = await self._embed(item, f"embed{batch}", [*(each.text for each in paragraphs), *summaries])
        for index, each in enumerate(paragraphs):
            progress.notes[each.digest] = note = ParagraphNote(
                draft=self.stage.draft,
                subjects=[self.stage.draft_id],
                digest=each.digest,
                embedding_model=self.embedder,
                summary=summaries[index],
                vector=vectors[index],
                elaborateness=cosine(vectors[index], vectors[len(paragraphs) + index]),
            )
            progress.new_notes.append(note)

    async def _give_titles(self, item: Item, progress: Progress) -> Made:
        story = progress.story
        if not (progress.has_stopped or self.job.arguments["is_last"]):
            return {}
        count = max(1, round(len(story) / PARAGRAPHS_A_CHAPTER))
        # Where a reviewer has begun chapters, theirs are kept.
        starts = [index for index, each in enumerate(story) if each.fields.get("title")]
        starts = sorted({0, *(starts or (len(story) * number // count for number in range(count)))})
        replacements = {}
        for number, (start, end) in enumerate(pairwise([*starts, len(story)]), 1):
            if story[start].fields.get("title"):
                continue
            reply = await self.ask(
                item,
                f"title {number}",
                Part("\n".join(map(progress.summary_of, story[start:end])), keep=0, name="the chapter"),
                PROMPTS["title"],
                max_tokens=80,
                answer_format=AnswerFormat(object_schema(title=TEXT)),
            )
            if reply.answered and (title := one_line(reply.data["title"])):
                replacements[story[start].id] = dump([story[start].with_fields(title=title)])
            else:
                progress.problems.append(unusable(f"The title of chapter {number}", reply, "Empty" * reply.answered))
        return {"replacements": replacements}

    async def _ask_plainly(self, item: Item, step: str, *parts: str | Part, max_tokens: int, **more: Any) -> Reply:
        """Without the profile or the reviewers' instructions, which a summary has no use for."""
        return await self.client(item, subjects=[self.stage.draft_id]).chat(
            step,
            self.model,
            [message("user", *parts)],
            max_tokens=min(max_tokens, self.model.context_tokens // 2),
            parameters={"temperature": 0.2},
            **more,
        )

    async def _embed(self, item: Item, step: str, wanted: Sequence[str]) -> list[list[float]]:
        return await self.client(item, subjects=[self.stage.draft_id]).embed(step, self.embedder, wanted)


def _has_stopped(pieces: Mapping[str, Made]) -> bool:
    return any(piece.get("stopped") for piece in pieces.values())
