"""Makes the workspace that every stack starts from a copy of: two small characters and an interview script."""

from simulacra_site.local.site import running_site
from simulacra_site.workspace import Workspace

CHARACTERS = ("Odile Marsh", "Tomas Reyl")
SCRIPT = "Under faults"
QUESTIONS = 6


def main() -> None:
    with running_site(Workspace.from_environment()):
        from characters.interviews.sittings.scripts import make_block, save_script
        from simulacra_site.accounts.roles import grant
        from simulacra_site.accounts.setup import find_project, first_administrator
        from tests.factories import make_version

        project, administrator = find_project(None), first_administrator()
        grant(user=administrator, project=project, roles=["researcher", "reviewer"])
        for name in CHARACTERS:
            make_version(project, name)
        blocks = [make_block(f"What happened in year {year}?", "10") for year in range(1, QUESTIONS + 1)]
        save_script(project=project, name=SCRIPT, blocks=blocks, origin="The fault harness", author=administrator)


if __name__ == "__main__":
    main()
