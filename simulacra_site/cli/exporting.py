"""`simulacra export`, `verify` and `rescore`."""

from dataclasses import asdict
from pathlib import Path

import click

from simulacra_site.cli.options import json_option, project_option
from simulacra_site.cli.printing import print_json
from simulacra_site.cli.session import opened_project, opened_run
from simulacra_site.errors import UserError
from simulacra_site.text import counted, printable


@click.command()
@click.argument("name", metavar="RUN|STUDY")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@project_option
@json_option
def export(name: str, folder: Path, project: str | None, as_json: bool) -> None:
    """Write a run or a study as a folder that anyone can verify.

    Name it by its id, or as run-3, study-1 or study-last. A number or "last" alone is a run. DIR must be new or empty.
    """
    with opened_project(project, reading=True) as (opened, user):
        from simulacra_site.transfer.folders.registry import find_record
        from simulacra_site.transfer.folders.writing import export_folder

        kind, record = find_record(opened, name)
        fingerprint = export_folder(kind=kind, record=record, user=user, path=folder.expanduser())
        if as_json:
            print_json({"kind": kind.name, "id": str(record.pk), "folder": str(folder), "fingerprint": fingerprint})
        else:
            click.echo(f"Wrote {kind.name} {record.number} to {folder}. codebook.md says what is in it.")
            click.echo(f"Fingerprint: {fingerprint}")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@json_option
def verify(folder: Path, as_json: bool) -> None:
    """Recompute every figure of an exported folder, or its zip. Needs no services."""
    from simulacra_site.local.site import set_up_without_a_workspace

    set_up_without_a_workspace()
    from simulacra_site.transfer.folders.verifying import MOST_PROBLEMS, verify_folder

    verdict = verify_folder(folder.expanduser())
    if as_json:
        print_json({"verified": not verdict.problems, **asdict(verdict)})
    elif not verdict.problems:
        checked = ", ".join(f"{number:,} {things}" for things, number in verdict.checked.items() if number)
        click.echo(f"Verified {printable(verdict.title)}\nChecked: {checked}.\nFingerprint: {verdict.fingerprint}")
    elif len(verdict.problems) > 1:
        click.echo("\n".join(map(printable, verdict.problems)))
    if problems := verdict.problems:
        count = "at least " * (len(problems) >= MOST_PROBLEMS) + counted(len(problems), "problem")
        raise UserError(printable(f"Not verified ({count}). {problems[0]} {verdict.advice}"))


@click.command()
@click.argument("name", metavar="RUN|last")
@project_option
@json_option
def rescore(name: str, project: str | None, as_json: bool) -> None:
    """Score a run's answers by the present rule, without calling a model."""
    with opened_project(project, reading=True) as (opened, user):
        from experiments import rescoring
        from experiments.runs import summary_of

        run = opened_run(opened, name, user)
        done = rescoring.rescore(run=run, by=user)
        if as_json:
            print_json({**summary_of(run), **asdict(done)})
        else:
            click.echo(done)
