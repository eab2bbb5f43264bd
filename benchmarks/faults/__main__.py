"""`python -m benchmarks.faults --faults 200 --seed 1 --stacks 8`. Exits with 1 if an invariant is broken."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.faults import tables
from benchmarks.faults.strikes import KINDS
from benchmarks.faults.trial import Settings, finished_trial
from simulacra_site.local.interrupts import signals_as_interrupts
from simulacra_site.local.notices import notice


@click.command()
@click.option("--faults", type=click.IntRange(0, 2000), default=len(KINDS), show_default=True)
@click.option("--seed", default=1, show_default=True, help="Chooses each fault's kind, victim and delay.")
@click.option("--stacks", type=click.IntRange(1, 16), default=1, show_default=True, help="That share the faults.")
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, default=list(KINDS), help="Only these.")
@click.option("--outage", "outage_seconds", type=click.FloatRange(1, 180), default=60, help="An endpoint's, in s.")
@click.option("--first-port", type=click.IntRange(1024, 65000), help="Stacks take it and the next. Otherwise any free.")
@click.option("--logs", type=click.Path(path_type=Path), help="A new folder to work in, where the logs are kept.")
def main(logs: Path | None, **options: Any) -> None:
    """Deal faults to stacks of its own while people work on them, and check that nothing was lost."""
    if logs and logs.exists():
        raise click.BadParameter(f"{logs} exists already.", param_hint="--logs")
    folder = (logs or Path(tempfile.mkdtemp(prefix="simulacra-faults-"))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    began = time.monotonic()
    try:
        with signals_as_interrupts(), finished_trial(Settings(tell=notice, **options), folder) as trial:
            violations, done = trial.audit(), tables.work_done(trial)
    finally:
        shutil.rmtree(folder / "first-home" if logs else folder, ignore_errors=True)
    violations += trial.troubles()
    work = ", ".join(f"{count:,} {what}" for what, count in done.items())
    summary = f"{len(trial.faults)} faults in {(time.monotonic() - began) / 60:.0f} min, during {work}."
    click.echo("\n\n".join([summary, tables.by_kind(trial), tables.verdict(violations)]))
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()
