"""The addresses that `scale` opens: every route of the site. Import it once Django is set up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import httpx2
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from characters.interviews.access import token_of
from characters.interviews.models import Participant
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run
from judging.models import Judge, Study
from judging.pool import link_path
from judging.tasks import next_task
from simulacra_site.accounts.models import User
from simulacra_site.privacy.bank.models import Access

BASELINE = "/account/"
# A route that needs an id and is not here must be given one, or the benchmark stops.
NOT_OPENED = {
    "One record, found by its key": """transfer:result chat:prompt-set models:adding interview:voice
        interview:recording""",
    "A way to sign in": """accounts:enter accounts:invitation accounts:reset accounts:university
        accounts:university-back desk:enter desk:join""",
    "They only take a form": """people:withdraw models:retire jobs:steer desk:draft workshop:keep workshop:attend
        administration:shelve administration:delete administration:withdraw api:revoke""",
    "For scripts, with a token": "api:v1",
}
VALUES: dict[str, dict[str, Any]] = {
    "models:add-endpoint": {"provider": "openai"},
    "models:add-model": {"kind": "chat"},
    "workshop:edit_pool": {"name": "occupations"},
    "workshop:stage": {"slug": "profile"},
    "chat:export": {"kind": "csv"},
    "runs:library-example": {"kind": "questionnaire"},
    "matches:file": {"name": "moves.csv"},
    "bank:file": {"name": "question-1.csv"},
}

# A name's ending, the values of the route's parts, and a query.
Variant = tuple[str, dict[str, Any], str]


@dataclass(frozen=True)
class Page:
    name: str
    client: httpx2.Client
    address: str
    form: dict[str, Any] | None = None


def routes(patterns: Any = None, namespace: str = "", parts: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    """Each route's name, with the names of its parts."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parts, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, f"{namespace}{each.namespace}:" if each.namespace else namespace, own)
        else:
            yield f"{namespace}{each.name}", list(own)


def client_for(url: str, known: dict[str, Any], user: User | None = None) -> httpx2.Client:
    signing_in = Client()
    signing_in.force_login(user or User.objects.get(pk=known["ids"]["user_id"]))
    cookies = {settings.SESSION_COOKIE_NAME: signing_in.cookies[settings.SESSION_COOKIE_NAME].value}
    return httpx2.Client(base_url=url, follow_redirects=True, timeout=900, trust_env=False, cookies=cookies)


def _form_token(client: httpx2.Client, address: str) -> dict[str, str]:
    client.get(address)
    return {"csrfmiddlewaretoken": client.cookies[settings.CSRF_COOKIE_NAME]}


def pages(url: str, known: dict[str, Any]) -> Iterator[Page]:
    staff, ids = client_for(url, known), {"number": 1, "wave": 1, **known["ids"]}
    ids["token"] = token_of(Participant.objects.get(pk=ids["participant_id"]))
    outsider = client_for(url, known, Access.objects.get(pk=ids["access_id"]).user)
    judge = Judge.objects.filter(study=known["studies"]["open"], side="reader").select_related("study")[0]
    at_desk = httpx2.Client(base_url=url, follow_redirects=True, timeout=900, trust_env=False)
    at_desk.post(link_path(judge), data=_form_token(at_desk, link_path(judge)))
    task = next_task(judge)
    assert task is not None
    ids |= {"judge_id": judge.pk, "task_id": task.pk, "seat_id": task.seat_id, "run_id": known["runs"]["validation"]}
    variants, left_out = _variants(known), " ".join(NOT_OPENED.values()).split()
    for name, parts in (each for each in routes() if each[0] not in left_out):
        family = name.partition(":")[0]
        client = {"desk": at_desk, "bank": outsider}.get(family, staff)
        usual = ids | VALUES.get(name, {}) | ({"character_id": ids["draft_id"]} if family == "workshop" else {})
        for ending, values, query in variants.get(name) or (variants["study"] if "study_id" in parts else [_PLAIN]):
            address = reverse(name, kwargs={part: (usual | values)[part] for part in parts})
            yield Page(f"{name}, {ending}".removesuffix(", "), client, address + (f"?{query}" if query else ""))
    address = reverse("transfer:export", args=[ids["project"]])
    sealed = Study.objects.get(pk=judge.study_id).cases.values_list("character", flat=True)
    for layout in ("jsonl", "published"):
        form = {**_form_token(staff, address), "layout": layout, "characters": list(map(str, sealed))}
        yield Page(f"transfer:export, as {layout}", staff, address, form)
    yield from _launching(staff, ids["project"], Run.objects.get(pk=ids["run_id"]))


def _launching(staff: httpx2.Client, project: int, like: Run) -> Iterator[Page]:
    """As a pilot, which lays out every trial and then asks only a few."""
    address = reverse("runs:design", args=[project, like.instrument])
    form = {
        **_form_token(staff, address),
        **{f"option-{name}": value for name, value in like.options.items() if value is not None},
        "token": str(uuid4()),
        "population": "everyone",
        "skip_unfit": "on",
        "methods": "interview",
        "repeats": 1,
        "seed": 1,
    }
    yield Page("runs:design, checking a run of every participant", staff, address, form)
    yield Page("runs:design, launching it", staff, address, {**form, "pilot": ""})


_PLAIN: Variant = ("", {}, "")
_LAST: Variant = ("last page", {}, "page=1000000")


def _variants(known: dict[str, Any]) -> dict[str, list[Variant]]:
    runs, studies = known["runs"], known["studies"]
    both = "&".join(f"run={Run.objects.get(pk=runs[name]).number}" for name in ("self-report", "self-report again"))
    scored, done = {"run_id": runs["self-report"]}, {"study_id": studies["unblinded"]}
    in_each: list[Variant] = [(name, {"study_id": pk}, "") for name, pk in studies.items()]
    job = Run.objects.get(pk=runs["validation"]).job_id
    return {
        "study": in_each,
        "characters:index": [_PLAIN, _LAST, ("search", {}, "name=99")],
        "workshop:index": [_PLAIN, _LAST],
        "ledger:index": [
            _PLAIN,
            ("one run", {}, f"job={job}"),
            ("one run's step", {}, f"job={job}&step=answer"),
            ("refusals", {}, "outcome=refused"),
        ],
        "runs:design": [(name, {"name": name}, "") for name in INSTRUMENTS],
        "runs:detail": [(name, {"run_id": pk}, "") for name, pk in runs.items()],
        "runs:file": [
            (name, scored | {"name": name}, "") for name in ("by-subject.csv", "by-subject.xlsx", "totals.png")
        ],
        "runs:trials": [
            _PLAIN,
            _LAST,
            ("one method", scored, "condition=rag"),
            ("one outcome", scored, "outcome=answered"),
            ("one tag", {}, "tag=item “q7”"),
        ],
        "runs:pair": [
            ("", scored, "condition=rag&against=none"),
            ("last page", scored, "condition=rag&against=none&page=1000000"),
        ],
        "runs:compare": [("choosing", {}, ""), ("two runs", {}, both)],
        "runs:compared-file": [("", {"name": "totals.csv"}, both)],
        "runs:validation-answers": [
            _PLAIN,
            _LAST,
            ("one item", {}, "item=q7"),
            ("a group", {}, "by=gender&group=male"),
        ],
        "runs:validation-table": [("", {}, "table=validation-people")],
        "populations:poll-file": [("", {"name": "poll-1.csv"}, "")],
        "studies:preview": [
            (side, {"study_id": studies["draft"], "side": side}, "") for side in ("observer", "reader")
        ],
        "studies:judge": [("", {"study_id": studies["open"]}, "")],
        "studies:blank-table": [("", {"study_id": studies["draft"]}, "")],
        "studies:report": [*in_each, ("with excluded judges", done, "counting=all")],
        "studies:ratings": [
            ("all", done, "show=all"),
            ("one method", done, "method=rag&task=fit"),
            ("one item", done, "item=7"),
        ],
        "studies:report-file": [
            *((name, done | {"name": name}, "show=all") for name in ("paper.md", "ratings.csv", "ratings.xlsx")),
            ("ratings so far", {"study_id": studies["open"], "name": "ratings.csv"}, "show=all"),
        ],
        "transfer:folder": [
            *((f"run {name}", {"kind": "run", "record_id": runs[name]}, "") for name in ("validation", "self-report")),
            ("study", {"kind": "study", "record_id": studies["unblinded"]}, ""),
        ],
    }
