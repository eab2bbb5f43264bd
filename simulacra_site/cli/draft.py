"""`simulacra draft`: draw candidate profiles. Needs no model, and no services unless a project is involved."""

import secrets
from typing import TYPE_CHECKING

import click

from simulacra_site.cli.options import json_option
from simulacra_site.cli.printing import print_json
from simulacra_site.cli.session import opened_project

if TYPE_CHECKING:
    from characters.content import Profile


@click.command()
@click.option("--count", type=click.IntRange(1, 100_000), required=True, help="How many candidates to draw.")
@click.option("--seed", type=click.IntRange(0, 10**12), help="The same seed and pools draw the same people.")
@click.option("--pin", "pinned", multiple=True, metavar="NAME=VALUE", help="Fix an attribute, as in age=30-39.")
@click.option("--project", metavar="NAME", help="Draw from this project's pools, not the shipped ones.")
@click.option("--store", is_flag=True, help="Put the candidates on a board in the workshop.")
@json_option
def draft(
    count: int, seed: int | None, pinned: tuple[str, ...], project: str | None, store: bool, as_json: bool
) -> None:
    """Draw candidate profiles."""
    from characters.workshop.drawing import draw_profiles, read_pins
    from characters.workshop.pool_data import shipped_pools
    from simulacra_site.workspace import today

    if malformed := [pin for pin in pinned if "=" not in pin]:
        raise click.UsageError(f"Write --pin {malformed[0]} as NAME=VALUE, such as occupation=baker.")
    pins = read_pins({name.strip().replace("-", "_"): value for name, _, value in (p.partition("=") for p in pinned)})
    if seed is None:
        seed = secrets.randbelow(10**6)
        click.echo(f"Seed {seed}.", err=True)
    pools = shipped_pools()
    if store or project:
        with opened_project(project) as (found, user):
            from characters.workshop.drafts import draw_candidates
            from characters.workshop.pool_versions import current_pools
            from simulacra_site.accounts.history import record_sightings
            from simulacra_site.accounts.models import Sighting

            pools = current_pools(found)
            if store:
                draw = draw_candidates(project=found, by=user, count=count, seed=seed, pins=pins)
                pools, shown = draw.pool_version.pools, draw.candidates.values_list("pk", flat=True)
                record_sightings(user=user, project=found, kind=Sighting.Kind.CHARACTER, targets=shown)
                click.echo(f"They are on a board in the workshop of {found}, under “Draw characters”.", err=True)
    profiles = draw_profiles(pools, count=count, seed=seed, pins=pins, today=today())
    if as_json:
        print_json([profile.model_dump() for profile in profiles])
    else:
        for profile in profiles:
            click.echo(_line(profile))


def _line(profile: "Profile") -> str:
    return f"{profile.name}, {profile.age}, {profile.gender}, {profile.occupation} ({' '.join(profile.ranking or ())})"
