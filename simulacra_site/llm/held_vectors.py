"""The ledger keeps no vectors, so those that were paid for are held apart until their item is done."""

import numpy as np
from django.db.models import Exists, OuterRef

from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.models import Call, HeldVectors


def to_hold(call: Call, vectors: list[list[float]]) -> HeldVectors:
    about = {"job_id": call.job_id, "item": call.item, "fingerprint": call.fingerprint, "subjects": call.subjects}
    return HeldVectors(count=len(vectors), numbers=np.array(vectors, "<f8").tobytes(), **about)


def held(job: Job, fingerprint: str) -> list[list[float]]:
    """Whichever item asked for them: after a crash, another may be the first to need an index."""
    found = HeldVectors.objects.filter(job=job, fingerprint=fingerprint).first()
    return np.frombuffer(found.numbers, "<f8").reshape(found.count, -1).tolist() if found else []


def discard_spent() -> None:
    to_do = Item.objects.filter(job=OuterRef("job"), key=OuterRef("item")).exclude(status=Item.Status.DONE)
    HeldVectors.objects.exclude(Exists(to_do.exclude(job__status=Job.Status.CANCELLED))).delete()
