"""`simulacra review`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.options import json_option, project_option
from simulacra_site.cli.printing import show
from simulacra_site.cli.session import opened_project
from simulacra_site.errors import UserError
from simulacra_site.text import counted

if TYPE_CHECKING:
    from simulacra_site.accounts.models import Project, User


@click.command()
@click.argument("name", required=False)
@click.option("--approve", type=click.Choice(["redacted", "as-is"]), help="With every open suggestion, or with none.")
@click.option("--redact", multiple=True, metavar="WORDS", help="Redact these words too.")
@click.option("--keep", multiple=True, metavar="WORDS", help="Reject the suggestion of these words.")
@click.option("--decline", metavar="REASON", help="Build no agent from it.")
@project_option
@json_option
def review(
    name: str | None,
    approve: str | None,
    redact: Sequence[str],
    keep: Sequence[str],
    decline: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Show a participant's transcript with the suggested redactions, and approve or decline it.

    Without NAME, list those that wait.
    """
    if approve and decline is not None:
        raise UserError("Give --approve or --decline, not both.")
    if not name and (approve or redact or keep or decline is not None):
        raise UserError("Say whose transcript: a name, a code, or such as “Participant 3”.")
    with opened_project(project) as (opened, user):
        from characters.interviews.review.inbox import waiting

        if name:
            document, lines = _review(opened, user, name, approve, redact, keep, decline)
        else:
            listed = [{"name": str(each.participant), "source": each.source} for each in waiting(opened)]
            document = {"waiting": listed}
            lines = [f"{each['name']}: {each['source']}" for each in listed] or ["No transcript waits for review."]
    show(document, lines, as_json=as_json)


def _review(
    project: "Project",
    user: "User",
    name: str,
    approve: str | None,
    redact: Sequence[str],
    keep: Sequence[str],
    decline: str | None,
) -> tuple[dict[str, Any], list[str]]:
    from django.db import transaction

    from characters.interviews.participants import find_participant
    from characters.interviews.review import decisions
    from characters.interviews.review.sheets import Sheet

    participant = find_participant(project, name)
    if participant is None or (transcript := participant.transcripts.first()) is None:
        raise UserError(f"Nobody called “{name}” has a transcript. `simulacra review` lists those that wait.")
    who: dict[str, Any] = {"transcript": transcript, "reviewer": user}
    with transaction.atomic():
        decisions.decide_by_words(redact=redact, keep=keep, **who)
        if approve:
            transcript = decisions.approve_unread(redact=approve == "redacted", **who)
        elif decline is not None:
            decisions.decline(note=decline, **who)
    transcript.refresh_from_db()
    status = "approved" if transcript.approved_at else "declined" if transcript.declined_by else "waiting"
    found = Sheet(transcript).terms if status == "waiting" else []
    suggestions = [{"text": t.text, "kind": t.kind, "places": len(t.places), "state": t.state} for t in found]
    lines = [f"{part}: {each[part]}" for each in transcript.exchanges for part in ("question", "answer") if each[part]]
    lines = [] if approve or decline else [*(line[0].upper() + line[1:] for line in lines), ""]
    lines += [f"{t.label}, {counted(len(t.places), 'place')}, {t.state}: {t.text}" for t in found]
    advice = " Add --approve redacted, --approve as-is or --decline REASON." if status == "waiting" else ""
    lines.append(f"Version {transcript.number} of the transcript of {participant} is {status}.{advice}")
    document = {"name": str(participant), "version": transcript.number, "status": status}
    return document | {"exchanges": transcript.exchanges, "suggestions": suggestions}, lines
