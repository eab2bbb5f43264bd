"""The `simulacra` command. Command modules import heavy code inside their functions, so `--help` stays quick."""

import os
import sys
from importlib import import_module

import click

from simulacra_site.errors import UserError

COMMANDS = {
    "up": "serve:up",
    "down": "serve:down",
    "demo": "serve:demo",
    "import": "importing:import_",
    "review": "review:review",
    "characters": "characters:characters",
    "export-characters": "characters:export_characters",
    "ask": "ask:ask",
    "run": "runs:run",
    "resume": "runs:resume",
    "rescore": "exporting:rescore",
    "export": "exporting:export",
    "verify": "exporting:verify",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "doctor": "doctor:doctor",
    "compact": "privacy:compact",
    "draft": "draft:draft",
    "agreement": "agreement:agreement",
    "migrate": "hosting:migrate",
    "web": "hosting:web",
    "worker": "hosting:worker",
    "link": "hosting:link",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="simulacra")
def simulacra() -> None:
    """Build simulated people and find out how good they are."""


def main() -> None:
    """Run a command; a failure is one line on stderr and a non-zero exit."""
    try:
        sys.exit(simulacra(prog_name="simulacra", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as help_wanted:
        click.echo(help_wanted.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 130)
    except UserError as error:
        _fail(str(error), 1)
    except Exception as error:
        if os.environ.get("SIMULACRA_DEBUG") == "1":
            raise
        _fail(f"{type(error).__name__}: {error} (set SIMULACRA_DEBUG=1 to see where)", 1)


def _fail(message: str, code: int) -> None:
    click.echo("simulacra: " + " ".join(message.split()), err=True)
    sys.exit(code)
