"""`simulacra doctor`."""

from dataclasses import asdict

import click

from simulacra_site.cli.options import json_option
from simulacra_site.cli.printing import print_json
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.workspace import Workspace

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.option("--call-models", is_flag=True, help="Send each endpoint's models one tiny request, which may be billed.")
@click.option("--mail-to", metavar="ADDRESS", help="Send a test message.")
@json_option
def doctor(call_models: bool, mail_to: str | None, as_json: bool) -> None:
    """Check the services, disk, models and mail, and say how to mend each."""
    from simulacra_site.local.doctor import examine

    findings = []
    for finding in examine(Workspace.from_environment(), call_models=call_models, mail_to=mail_to):
        findings.append(finding)
        if not as_json:
            state = click.style(f"{finding.state:8}", fg=COLOURS[finding.state])
            click.echo(f"{state} {finding.subject:16} {finding.found}")
            if finding.mend:
                click.echo(f"{'':26}{finding.mend}")
    if as_json:
        print_json([asdict(finding) for finding in findings])
    if problems := [finding.subject for finding in findings if finding.is_problem]:
        raise UserError(f"Found {counted(len(problems), 'problem')}: {', '.join(problems)}.")
