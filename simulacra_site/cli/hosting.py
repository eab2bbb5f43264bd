"""`simulacra migrate`, `web`, `worker` and `link`, with which a shared server is run."""

import click

from simulacra_site.text import counted
from simulacra_site.workspace import DEFAULT_PORT, Workspace


@click.command()
@click.option("--no-backup", is_flag=True, help="Do not back up first.")
@click.option("--new-key", is_flag=True, help="Go on with the present secret key, though the database had another.")
def migrate(no_backup: bool, new_key: bool) -> None:
    """Create the database, or back it up and upgrade it."""
    from simulacra_site.local.database import prepare_database
    from simulacra_site.local.site import reached_database

    workspace = Workspace.from_environment()
    with reached_database(workspace):
        applied = prepare_database(workspace, back_up=not no_backup, new_key=new_key)
    click.echo(f"Applied {counted(applied, 'migration')}." if applied else "The database is up to date.")


@click.command()
@click.option("--bind", default=f"127.0.0.1:{DEFAULT_PORT}", show_default=True, metavar="HOST:PORT")
def web(bind: str) -> None:
    """Serve pages only, on a shared server."""
    from simulacra_site.local.hosting import serve_pages

    serve_pages(Workspace.from_environment(), address=bind)


@click.command()
@click.argument("queue", type=click.Choice(["work", "chat"]), default="work")
def worker(queue: str) -> None:
    """Run one worker, on a shared server."""
    from simulacra_site.local.hosting import work

    work(Workspace.from_environment(), queue=queue)


@click.command()
def link() -> None:
    """Print a sign-in link for the first administrator."""
    from simulacra_site.local.serving import sign_in_link

    click.echo(sign_in_link(Workspace.from_environment()))
