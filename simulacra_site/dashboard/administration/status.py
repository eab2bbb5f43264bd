"""How the workers and queues stand, and what has been spent."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import django_rq
from django.conf import settings
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone
from redis.exceptions import RedisError
from rq import Worker

from simulacra_site.accounts.models import Project
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import LanguageModel, Tally

RECENT = timedelta(days=30)


@dataclass(frozen=True)
class SeenWorker:
    host: str
    pid: int | None
    queues: list[str]
    is_busy: bool
    since: datetime | None
    last_heard: datetime | None


def workers() -> list[SeenWorker] | None:
    """None while Redis does not answer."""
    try:
        seen = [
            SeenWorker(
                each.hostname or "",
                each.pid,
                each.queue_names(),
                each.get_state() == "busy",
                each.birth_date,
                each.last_heartbeat,
            )
            for each in Worker.all(connection=django_rq.get_connection("work"))
        ]
    except RedisError:
        return None
    return sorted(seen, key=lambda each: (each.host, each.queues, each.pid or 0))


def queues(seen: list[SeenWorker]) -> list[dict[str, Any]]:
    """Counted from the jobs' rows, which hold even what Redis has lost."""
    waiting, running = Q(status=Job.Status.QUEUED), Q(status=Job.Status.RUNNING)
    return [
        {
            "name": name,
            "workers": sum(name in each.queues for each in seen),
            **Job.objects.filter(queue=name, status__in=Job.ACTIVE).aggregate(
                waiting=Count("pk", filter=waiting),
                running=Count("pk", filter=running),
                oldest=Min("created_at", filter=waiting),
            ),
        }
        for name in settings.RQ_QUEUES
    ]


def spending() -> dict[str, Any]:
    """From the ledger's sums, which know the day on which a job began and not that of each call."""
    sums = {
        "all_calls": Sum("calls", default=0),
        "unpriced": Sum("unpriced_calls", default=0),
        "recent": Sum("cost", filter=Q(job__created_at__gte=timezone.now() - RECENT), default=0),
        "ever": Sum("cost", default=0),
    }

    def by(field: str, names: dict[Any, str]) -> list[dict[str, Any]]:
        rows = Tally.objects.values(field).annotate(**sums).order_by("-ever", "-all_calls")
        return [{**row, "name": names.get(row[field])} for row in rows]

    return {
        "total": Tally.objects.aggregate(**sums),
        "tables": {
            "Project": by("job__project", dict(Project.objects.values_list("pk", "name"))),
            "Model": by("model", {each.pk: each.label for each in LanguageModel.objects.select_related("endpoint")}),
        },
    }
