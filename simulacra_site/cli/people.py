"""The part of `simulacra import` that takes real people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.consent import endpoints_named
from simulacra_site.cli.options import together
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted

if TYPE_CHECKING:
    from simulacra_site.accounts.models import Project, User
    from simulacra_site.llm.models import Endpoint
    from simulacra_site.transfer.people.arrivals import Choice, People
    from simulacra_site.transfer.people.storing import Intake, Terms

NO_BASIS = "No basis of consent was stated when they were imported at the command line."
PEOPLE_OPTIONS = ("participant", "interviewer", "code", "if_present", "approve")
people_options = together(
    click.option("--participant", multiple=True, metavar="LABEL", help="Transcripts: a label of the participant's."),
    click.option("--interviewer", multiple=True, metavar="LABEL", help="Transcripts: a speaker who is not the one."),
    click.option("--code", metavar="CODE", help="Transcripts: the lab's id for the one person in them."),
    click.option(
        "--if-present",
        type=click.Choice(["replace", "append"]),
        help="Transcripts: what to do if the person has one already.",
    ),
    click.option(
        "--approve",
        type=click.Choice(["no", "redacted", "as-is"]),
        help="Approve unread, with every suggested redaction or none. Default: no, but as-is for genagents.",
    ),
)


def import_people(
    people: "People",
    options: Mapping[str, Any],
    *,
    project: "Project",
    user: "User",
    consent: str,
    endpoints: Sequence["Endpoint"],
) -> "Intake":
    from simulacra_site.transfer.people.storing import Terms, Unsettled, store

    # A genagents folder is an agent that someone has built already, so it is usable at once unless held back.
    approval: Any = options["approve"] or ("as-is" if people.agents else "no")
    terms = Terms(consent.strip() or NO_BASIS, endpoints or endpoints_named(["default"]), approval)
    try:
        report = store(people, _choices(people, options), terms, project=project, user=user)
    except Unsettled as error:
        if error.step.asks_if_present:
            raise UserError(f"{error} Give --if-present replace or append.") from None
        advice = " Give --participant LABEL, or --interviewer LABEL." if error.step.arrival.problem else ""
        raise UserError(f"{error}{advice}") from None
    report.notes += _terms_told(report, terms, user, is_default=not endpoints)
    return report


def preview_people(
    people: "People", options: Mapping[str, Any], project: "Project"
) -> tuple[dict[str, Any], list[str]]:
    """As a JSON document and as lines."""
    from simulacra_site.transfer.people.planning import plan

    speakers = {each.file: each.speakers for each in people.recordings}
    choices, files, lines = _choices(people, options), [], []
    for step in plan(project, people, choices):
        arrival, own = step.arrival, speakers.get(step.arrival.file, [])
        chosen = choices[arrival.file].speakers if own else ()
        files.append(
            {
                "file": arrival.file,
                "code": arrival.code,
                "action": step.action,
                "remark": step.sentence,
                "speakers": [{**each._asdict(), "is_participant": each.label in chosen} for each in own],
                "exchanges": arrival.exchanges,
                "oddities": arrival.oddities,
            }
        )
        lines.append(f"{arrival.file}: {step.sentence}" + ("" if arrival.problem else f" {arrival.holds}."))
        for each in own:
            role = " (the participant)" if each.label in chosen else ""
            lines.append(f"  {each.label}{role}: {counted(each.words, 'word')}. “{each.sample[:70]}”")
        lines += [f"  - {each}" for each in arrival.oddities]
    summary = "This is a preview. Nothing was stored."
    return {"summary": summary, "files": files, "notes": people.notes}, [*lines, *people.notes, summary]


def _choices(people: "People", options: Mapping[str, Any]) -> dict[str, "Choice"]:
    from characters.interviews.participants import plain_words
    from simulacra_site.transfer.people.arrivals import Choice

    labels = {plain_words(speaker.label) for each in people.recordings for speaker in each.speakers}
    for label in (*options["participant"], *options["interviewer"]):
        if plain_words(label) not in labels:
            raise UserError(f"Nobody is labelled “{label}” in {people.source}. --preview lists the speakers.")
    if options["code"] and people.agents:
        raise UserError("--code is for transcripts. An agent's code is the id in its meta.json.")
    if options["code"] and len(people.recordings) > 1 and options["if_present"] != "append":
        raise UserError(
            "--code names one person. If these files are parts of their interview, add --if-present append."
        )
    for agent in people.agents:
        agent.if_present = options["if_present"] or agent.if_present
    named, codes = set(map(plain_words, options["participant"])), people.usual_codes()
    return {
        each.file: Choice(
            [speaker.label for speaker in each.speakers if plain_words(speaker.label) in named]
            or each.evident_participant(options["interviewer"]),
            clean_text(options["code"] or codes[each.file]),
            options["if_present"] or "",
        )
        for each in people.recordings
    }


def _terms_told(report: "Intake", terms: "Terms", user: "User", *, is_default: bool) -> Iterator[str]:
    if report.consents_recorded:
        who, allowed = counted(report.consents_recorded, "person", "people"), " and ".join(map(str, terms.endpoints))
        why = ", the configured endpoint, since no --endpoint was given" if is_default else ""
        yield f"The material of {who} may go only to {allowed}{why}."
        if terms.basis == NO_BASIS:
            yield "No --consent was given, so the record says that no basis was stated. Record one under Consent."
    if any(entry.outcome == "updated" for entry in report.entries):
        yield "Those who had a consent on record keep it, with its endpoints."
    if number := report.transcripts_stored:
        stored = counted(number, "transcript")
        yield {
            "no": f"No agent is built from the {stored} until approved: under Transcripts in the browser, or with "
            "`simulacra review NAME`.",
            "redacted": f"Approved unread in the name of {user}, with every suggested redaction: {stored}. The "
            "suggestions miss things; `simulacra review NAME` shows the result.",
            "as-is": f"Approved unread and unredacted in the name of {user}: {stored}. `simulacra ask NAME --method "
            "interview TEXT` works now. To redact, reopen one under Transcripts, or import with --approve no.",
        }[terms.approval]
