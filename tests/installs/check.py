"""Installs Simulacra outside the checkout and runs the sample study there: `scripts/check-install [--git]`."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import httpx2

from simulacra_site.local.ports import claimable_port
from tests.fake_model import FakeModel

REPOSITORY = Path(__file__).parents[2]
PACKAGES = ("simulacra_site", "characters", "simulation", "experiments", "judging")
ASSETS = ("templates", "static")
PATIENCE_SECONDS = 600


def own_environment(**variables):
    """With nothing that leads to the checkout, or to a real workspace or model."""
    foreign = ("PYTHON", "DJANGO_", "OPENAI_", "SIMULACRA_", "DATABASE_URL", "REDIS_URL", "VIRTUAL_ENV")
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(foreign) or name == "SIMULACRA_CACHE"
    }
    return {**kept, **{name: str(value) for name, value in variables.items()}}


def model_variables(model):
    return {"OPENAI_BASE_URL": model.url, "SIMULACRA_MODEL": "fake", "SIMULACRA_EMBEDDING_MODEL": "fake-embeddings"}


def run(*command, **variables):
    done = subprocess.run(command, cwd=REPOSITORY, env=own_environment(**variables), stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def install_wheel(uv, folder):
    """With the locked packages, and none of those for development."""
    run(uv, "build", "--quiet", "--wheel", "--out-dir", folder)
    [wheel] = folder.glob("*.whl")
    tracked = run("git", "ls-files", "-z", *PACKAGES, *ASSETS).split("\0")[:-1]
    wanted = {f"simulacra_site/{name}" if name.startswith(ASSETS) else name for name in tracked}
    with zipfile.ZipFile(wheel) as archive:
        assert not (missing := wanted - set(archive.namelist())), f"The wheel lacks {sorted(missing)}."
    locked = ("--quiet", "--frozen", "--no-dev", "--no-install-project", "--python", sys.executable)
    run(uv, "sync", *locked, UV_PROJECT_ENVIRONMENT=folder / "venv")
    run(uv, "pip", "install", "--quiet", "--no-deps", "--python", folder / "venv", wheel)


def install_from_git(uv, folder):
    """The last commit, with the newest packages that it allows."""
    run(uv, "venv", "--quiet", "--python", sys.executable, folder / "venv")
    run(uv, "pip", "install", "--quiet", "--python", folder / "venv", f"git+{REPOSITORY.as_uri()}")


def printed(process, output, pattern):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := re.search(pattern, output.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, output.read_text()
        time.sleep(0.1)
    return found[1]


def post(client, address):
    return client.post(address, data={"csrfmiddlewaretoken": client.cookies["csrftoken"]}).raise_for_status()


def try_demo(folder):
    output, port = folder / "output", claimable_port()
    environment = own_environment(SIMULACRA_HOME=folder / "home", **model_variables(FakeModel()))
    with output.open("w") as file:
        command = [folder / "venv/bin/simulacra", "demo", "--port", str(port)]
        demo = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        with httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", follow_redirects=True, trust_env=False, timeout=120
        ) as client:
            link = printed(demo, output, r"(http://\S+/sign-in/\S+)\n")
            client.get(link).raise_for_status()
            home = post(client, link).text
            assets = re.findall(r'"(/static/[^"]+)"', home)
            assert assets and all(client.get(each).is_success for each in assets)
            post(client, re.search(r'action="([^"]*/sample/)"', home)[1])
            client.get(printed(demo, output, r"The sample study is open.*\n.*(http://\S+)\n")).raise_for_status()
    finally:
        demo.terminate()
        demo.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uv", help="the path of uv")
    parser.add_argument("--git", action="store_true", help="install from a git URL, not from a wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="simulacra-install-") as name:
        (install_from_git if options.git else install_wheel)(options.uv, Path(name))
        try_demo(Path(name))
    print(f"Installed from {'git' if options.git else 'the wheel'}, the sample study ran and opened to its judges.")


if __name__ == "__main__":
    main()
