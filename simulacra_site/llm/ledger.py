"""Writing calls to the ledger, and reading them back whole."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db import connection
from django.db.models import prefetch_related_objects

from simulacra_site.inserting import insertion
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.outages import patiently
from simulacra_site.llm.models import Block, Call, HeldVectors, LanguageModel, Outcome
from simulacra_site.llm.prompts import Message

BLOCK_CHARACTERS = 400
REMEMBERED_BLOCKS = 10_000
# One statement, because every call waits for it.
_RECORD = """
    WITH added AS ({} RETURNING outcome, cost)
    UPDATE jobs_job SET calls = calls + %s, budget_used = budget_used + %s,
        cost = cost + sums.spent, unpriced_calls = unpriced_calls + sums.unpriced
    FROM (
        SELECT coalesce(sum(cost), 0) spent, count(*) FILTER (WHERE cost IS NULL AND outcome <> 'error') unpriced
        FROM added
    ) sums
    WHERE id = %s RETURNING budget
"""


class Ledger:
    """A job's writer. Calls that end together share a transaction, and each is stored before its reply is used."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._unwritten: list[Call] = []
        self._unwritten_blocks: dict[str, Block] = {}
        self._unwritten_vectors: list[HeldVectors] = []
        self._uncharged = Decimal(0)
        self._written_blocks: set[str] = set()
        self._next_write: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()

    async def record(self, call: Call, messages: Sequence[Message], *, charge: Decimal) -> None:
        """`charge` is what the call adds to the budget used, or gives back."""
        self._uncharged += charge
        call.messages = [
            {"role": each.role, "parts": [self._stored(part.text, call.subjects) for part in each.parts]}
            for each in messages
        ]
        self._unwritten.append(call)
        if self._next_write is None:
            self._next_write = asyncio.create_task(self._write())
        await asyncio.shield(self._next_write)

    def hold(self, vectors: HeldVectors) -> None:
        """They are written with the next calls."""
        self._unwritten_vectors.append(vectors)

    def _stored(self, text: str, subjects: Sequence[UUID]) -> str | dict[str, str]:
        if len(text) < BLOCK_CHARACTERS:
            return text
        # Never shared between projects or subjects, so erasing one leaves the others whole.
        digest = hashlib.sha256(f"{self.job.project_id} {sorted(map(str, subjects))} {text}".encode()).hexdigest()
        if digest not in self._written_blocks:
            self._unwritten_blocks[digest] = Block(
                digest=digest, project_id=self.job.project_id, text=text, subjects=list(subjects)
            )
        return {"block": digest}

    async def _write(self) -> None:
        async with self._writing:
            calls, blocks = self._unwritten, self._unwritten_blocks
            self._unwritten, self._unwritten_blocks, self._next_write = [], {}, None
            charge, self._uncharged = self._uncharged, Decimal(0)
            vectors, self._unwritten_vectors = self._unwritten_vectors, []
            await sync_to_async(self._keep)(calls, [blocks[digest] for digest in sorted(blocks)], charge, vectors)
            if len(self._written_blocks) > REMEMBERED_BLOCKS:
                self._written_blocks.clear()
            self._written_blocks.update(blocks)

    def _keep(self, calls: list[Call], blocks: list[Block], charge: Decimal, vectors: list[HeldVectors]) -> None:
        def again() -> None:
            first = calls[0]
            if not Call.objects.filter(job=self.job, item=first.item, created_at=first.created_at).exists():
                self._insert(calls, blocks, charge)

        patiently(lambda: self._insert(calls, blocks, charge), again=again)
        patiently(lambda: HeldVectors.objects.bulk_create(vectors, ignore_conflicts=True))

    def _insert(self, calls: list[Call], blocks: list[Block], charge: Decimal) -> None:
        if blocks:
            Block.objects.bulk_create(blocks, ignore_conflicts=True)
        inserting, rows = insertion(calls)
        chats = sum(call.model.kind == LanguageModel.Kind.CHAT for call in calls)
        with connection.cursor() as cursor:
            cursor.execute(_RECORD.format(inserting), [*rows, chats, charge, self.job.pk])
            # Someone may give a budget to a job that is under way.
            [self.job.budget] = cursor.fetchone()

    def finished_calls(self, item: str) -> dict[tuple[str, str], Call]:
        """By step and fingerprint. Each repetition is an item of its own, so none stands in for another."""
        calls = Call.objects.filter(job=self.job, item=item).exclude(outcome=Outcome.ERROR).order_by("-pk")
        return {(call.step, call.fingerprint): call for call in calls}


def with_prompts(calls: Iterable[Call]) -> list[tuple[Call, list[dict[str, str]]]]:
    """Each call beside its messages exactly as they were sent."""
    calls = list(calls)
    prefetch_related_objects(calls, "model")
    parts = [part for call in calls for each in call.messages for part in each["parts"]]
    blocks = Block.objects.in_bulk({part["block"] for part in parts if isinstance(part, dict)})

    kept = {digest: block.text for digest, block in blocks.items()}

    def whole(stored: dict[str, Any]) -> dict[str, str]:
        texts = (kept.get(part["block"], "[erased]") if isinstance(part, dict) else part for part in stored["parts"])
        return {"role": stored["role"], "content": "\n\n".join(texts)}

    return [(call, [whole(each) for each in call.messages]) for call in calls]
