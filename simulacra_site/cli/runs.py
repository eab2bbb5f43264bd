"""`simulacra run` and `resume`."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.options import NumberRange, json_option, list_option, project_option
from simulacra_site.cli.printing import grid, print_json
from simulacra_site.cli.session import follow, opened_project, opened_run, workers_running
from simulacra_site.errors import UserError

if TYPE_CHECKING:
    from experiments.models import Run
    from simulacra_site.accounts.models import Project

budget_option = click.option(
    "--budget", type=NumberRange(0.0001, 1_000_000), metavar="DOLLARS", help="Pause before the cost passes this."
)


@click.command()
@click.argument("instrument")
@list_option(
    "--methods", required=True, metavar="M,M", help="Such as prompt,rag,macm; for people, interview,demographic."
)
@list_option(
    "--characters",
    metavar="A,B",
    help="Names, parts of names, or participants' codes or numbers (10-25). Without it: everyone whom the methods fit.",
)
@click.option("--population", metavar="NAME", help="Ask the members of this population.")
@click.option("--skip-unfit", is_flag=True, help="Leave out people whom a method does not fit, and do not refuse.")
@click.option("--repeats", type=click.IntRange(min=1), default=1, show_default=True, metavar="N")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=1, show_default=True, metavar="N")
@click.option(
    "--concurrency", type=click.IntRange(1, 1024), metavar="N", help="Trials at once: 8, or 1 on the local model."
)
@click.option("--temperature", type=NumberRange(0, 2), metavar="T", help="Without it: 0.7.")
@click.option("--option", "options", multiple=True, metavar="NAME=VALUE", help="A setting of the instrument.")
@budget_option
@project_option
@json_option
def run(
    instrument: str,
    methods: list[str],
    characters: list[str] | None,
    population: str | None,
    skip_unfit: bool,
    repeats: int,
    seed: int,
    concurrency: int | None,
    temperature: float | None,
    options: tuple[str, ...],
    budget: float | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Put an instrument to characters or people's agents under each method, and print the scores."""
    if malformed := [each for each in options if "=" not in each]:
        raise UserError(f"Write --option as NAME=VALUE, not “{malformed[0]}”.")
    with opened_project(project) as (opened, user):
        from experiments.launching import launch_run

        launched = launch_run(
            project=opened,
            started_by=user,
            instrument=instrument,
            **_whom(opened, methods, characters, population, skip_unfit=skip_unfit),
            methods=methods,
            repeats=repeats,
            seed=seed,
            options=dict(each.split("=", 1) for each in options),
            parameters={} if temperature is None else {"temperature": temperature},
            concurrency=concurrency,
            budget=None if budget is None else Decimal(str(budget)),
        )
        _see_through(launched, as_json=as_json)


@click.command()
@click.argument("name", metavar="RUN|last")
@budget_option
@project_option
@json_option
def resume(name: str, budget: float | None, project: str | None, as_json: bool) -> None:
    """Go on with a run that stopped. Finished calls are not made again."""
    with opened_project(project) as (opened, user):
        from experiments.runs import check_prices
        from simulacra_site.jobs import control
        from simulacra_site.llm.defaults import default_chat_model

        found = opened_run(opened, name, user)
        # Takes up a key or prices that have been corrected since.
        default_chat_model()
        if budget is not None:
            check_prices(found)
            control.set_budget(found.job, Decimal(str(budget)))
        control.resume(found.job)
        found.job.refresh_from_db()
        _see_through(found, as_json=as_json)


def _whom(
    project: "Project", methods: list[str], names: list[str] | None, population: str | None, *, skip_unfit: bool
) -> dict[str, Any]:
    from characters.versions import current_versions
    from experiments.populations.sampling import find_population
    from simulation.methods.registry import method_named
    from simulation.people.finding import find_subjects, present
    from simulation.subjects import CHARACTER, PERSON

    if names is None and population is None:
        kinds = {method_named(each).subject_kind for each in methods}
        return {
            "versions": list(current_versions(project)) if CHARACTER in kinds else [],
            "participants": list(present(project)) if PERSON in kinds else [],
            "skip_unfit": True,
        }
    versions, people = find_subjects(project, names or [])
    found = None if population is None else find_population(project, population)
    return {"versions": versions, "participants": people, "population": found, "skip_unfit": skip_unfit}


def _see_through(run: "Run", *, as_json: bool) -> None:
    from experiments.casting import casting_notes
    from experiments.reports.report import withdrawal_warnings
    from experiments.runs import summary_of

    notes = casting_notes(run)
    for note in notes:
        click.echo(note, err=True)
    if run.job.is_active:
        with workers_running(run.job):
            follow(run.job, advice=f"`simulacra resume {run.number}` goes on from there.")
    if any(each.model.is_for_trying_only for each in run.conditions.all()):
        click.echo("The local model is very small. It is for trying the product, not for research.", err=True)
    run.refresh_from_db(fields=["materials"])
    withdrawals = withdrawal_warnings(run)
    summary = {**summary_of(run), "notes": [*notes, *withdrawals]}
    for warning in dict.fromkeys([*withdrawals, *summary.get("validation", {}).get("warnings", ())]):
        click.echo(warning, err=True)
    if as_json:
        print_json(summary)
    else:
        click.echo(f"{run} ({summary['calls']:,} model calls)\n{_table(summary)}")
        if all(each["score"] is None for each in summary["conditions"]):
            click.echo("There is no score. The answers are in the run's report, under Experiments.", err=True)


def _table(summary: dict[str, Any]) -> str:
    from simulacra_site.pages.templatetags.pages import figure, interval

    measure = next((each["measure"] for each in summary["conditions"] if each.get("measure")), "score")
    digits = 1 if measure == "score" else 2
    rows = [("Method", measure.capitalize(), "95% interval", "Trials", "Unanswered")]
    for each in [*summary["conditions"], *summary["floors"]]:
        is_floor = "trials" not in each
        counts = ("", "") if is_floor else (f"{each['trials']:,}", f"{each['unanswered']:,}")
        rows.append(
            (
                f"No model: {each['label'].lower()}" if is_floor else each["label"],
                figure(each["score"], digits),
                interval(each["ci95"], digits),
                *counts,
            )
        )
    return grid(rows, "<")
