"""`simulacra characters` and `simulacra export-characters`."""

from pathlib import Path
from typing import Any

import click

from simulacra_site.cli.options import json_option, list_option, project_option
from simulacra_site.cli.printing import grid, print_json
from simulacra_site.cli.session import opened_project
from simulacra_site.text import counted


@click.command()
@project_option
@json_option
def characters(project: str | None, as_json: bool) -> None:
    """List everyone who can be simulated."""
    with opened_project(project, reading=True) as (opened, user):
        from characters.versions import current_versions
        from simulacra_site.accounts.history import record_sightings
        from simulacra_site.accounts.models import Sighting
        from simulation.people.listing import described

        versions = list(current_versions(opened))
        ranked = [version.character_id for version in versions if version.ranking]
        record_sightings(user=user, project=opened, kind=Sighting.Kind.CHARACTER, targets=ranked)
        people = list(described(opened))
    listed: list[dict[str, Any]] = [
        {
            "id": str(version.character_id),
            "kind": "character",
            "name": version.character.name,
            "status": version.status,
            "version": version.number,
            "story_words": version.story_words,
            "memories": version.memory_count,
            "questions": version.question_count,
            "ranking": version.ranking,
            "licence": version.licence or None,
            "digest": version.digest,
        }
        for version in versions
    ]
    if as_json:
        print_json([*listed, *people])
        return
    tables = []
    if listed:
        header = ["Name", "Status", "Version", "Story words", "Memories", "Questions", "Ranking"]
        tables.append([header, *([*_cells(each), " ".join(each["ranking"] or ["unknown"])] for each in listed)])
    if people:
        header = ["Person", "Status", "Participant", "Transcript words", "Memories", "Answers", "Methods that fit"]
        tables.append([header, *([*_cells(e, "number"), ", ".join(e["methods"]) or "none yet"] for e in people)])
    nobody = "There are no characters yet. Import some with `simulacra import`, or draw one in the workshop."
    click.echo("\n\n".join(grid(rows, "<<>>>><") for rows in tables) or nobody)


def _cells(subject: dict[str, Any], number: str = "version") -> list[str]:
    counts = (f"{subject[name]:,}" for name in ("story_words", "memories", "questions"))
    return [subject["name"], subject["status"], str(subject[number]), *counts]


@click.command("export-characters")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@list_option("--characters", "names", metavar="A,B", help="Only these, by name or id. Without it, all.")
@click.option("--format", "layout", type=click.Choice(["published", "jsonl"]), default="published", show_default=True)
@project_option
@json_option
def export_characters(folder: Path, names: list[str] | None, layout: str, project: str | None, as_json: bool) -> None:
    """Write characters and their data card into a new folder."""
    with opened_project(project, reading=True) as (opened, user):
        from characters.versions import current_versions, find_version
        from simulacra_site.transfer.exporting import export_to_folder

        if names is None:
            versions = list(current_versions(opened))
        else:
            versions = list(dict.fromkeys(find_version(opened, name) for name in names))
        export_to_folder(versions=versions, layout=layout, project=opened, user=user, folder=folder.expanduser())
    if as_json:
        listed = [{"name": version.character.name, "digest": version.digest} for version in versions]
        print_json({"folder": str(folder), "format": layout, "characters": listed})
    else:
        click.echo(f"Wrote {counted(len(versions), 'character')} to {folder}. DATA_CARD.md gives credit and licences.")
