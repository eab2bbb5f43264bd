"""`simulacra ask`."""

from typing import TYPE_CHECKING

import click

from simulacra_site.cli.options import json_option, project_option
from simulacra_site.cli.printing import print_json
from simulacra_site.cli.session import follow, opened_project, workers_running
from simulacra_site.errors import UserError

if TYPE_CHECKING:
    from simulation.models import Utterance


@click.command()
@click.argument("name")
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@click.option(
    "--method", metavar="M", help="Such as prompt, rag or macm (the default); for a person, interview (the default)."
)
@click.option("--model", metavar="NAME", help="A chat model other than the default.")
@project_option
@json_option
def ask(
    name: str, texts: tuple[str, ...], method: str | None, model: str | None, project: str | None, as_json: bool
) -> None:
    """Hold one conversation with a character or a person's agent, a turn for each TEXT."""
    with opened_project(project) as (opened, user):
        from simulacra_site.jobs.models import Job
        from simulacra_site.llm.defaults import default_chat_model, find_chat_model
        from simulation.agents import Setup
        from simulation.chat.conversations import checked_message, say, start_conversation
        from simulation.chat.exports import conversation_records
        from simulation.methods.registry import method_named
        from simulation.people.finding import find_subjects

        (versions, people), messages = find_subjects(opened, [name]), [checked_message(text) for text in texts]
        if len(people) > 1:
            raise UserError(f"“{name}” is {len(people):,} people. Name one.")
        version, method = (people[0], method or "interview") if people else (versions[0], method or "macm")
        setup = Setup(method_named(method).name, find_chat_model(model) if model else default_chat_model())
        with workers_running():
            conversation = start_conversation(project=opened, by=user, who=version, setups=[setup])
            for text in messages:
                job = say(conversation=conversation, text=text, by=user)
                follow(job, quiet=True)
                if not as_json:
                    _show(job.utterances.get())
                # A script does not pause between turns as a person does, so its memories are waited for.
                for remembering in Job.objects.filter(
                    arguments__conversation=str(conversation.pk), status__in=Job.ACTIVE
                ):
                    follow(remembering, quiet=True)
        if as_json:
            print_json({"conversation": str(conversation.pk), "replies": conversation_records(conversation)})


def _show(utterance: "Utterance") -> None:
    if utterance.outcome != "answered":
        click.echo(f"The reply was not a whole answer: {utterance.get_outcome_display().lower()}.", err=True)
    if utterance.turn.number == 1 and "passages" in utterance.trace.get("drew_on", {}):
        click.echo("The transcript is too long for the model’s context, so passages are retrieved from it.", err=True)
    heading = "Not a full MACM turn" if utterance.speaker.agent.version_id else "Incomplete"
    for role, outcome in utterance.trace.get("failures", {}).items():
        click.echo(f"{heading}: the {role} step gave nothing usable ({outcome}).", err=True)
    click.echo(utterance.text)
