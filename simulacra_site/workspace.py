"""Where a workspace keeps its files, and how its services are reached. Starts nothing."""

import hashlib
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs

from simulacra_site.errors import UserError

LOCAL_CHAT_MODEL = "smollm2-360m-instruct"
LOCAL_CHAT_CONTEXT = 8192
LOCAL_EMBEDDING_MODEL = "all-minilm-l6-v2"
DATABASE_NAME = "simulacra"
DATABASE_PORT = 5432
DEFAULT_PORT = 8000
SETTINGS_MODULE = "simulacra_site.settings"


def base_url() -> str:
    """Where people reach the site, spelt as a browser spells its origin."""
    given = os.environ.get("SIMULACRA_BASE_URL", "").strip() or f"http://127.0.0.1:{DEFAULT_PORT}"
    with suppress(ValueError):
        parts = urlsplit(given.lower().rstrip("/"))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not any(parts[2:]):
            return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")
    raise UserError("SIMULACRA_BASE_URL must be an address with no path, such as https://simulacra.example.edu.")


def time_zone() -> str:
    return os.environ.get("SIMULACRA_TIME_ZONE") or "UTC"


def today() -> date:
    """In the lab's time zone, for a command that does not load Django."""
    try:
        return datetime.now(ZoneInfo(time_zone())).date()
    except (ZoneInfoNotFoundError, ValueError):
        raise UserError("SIMULACRA_TIME_ZONE must name a time zone, such as Europe/Paris.") from None


def uses_local_chat_model() -> bool:
    return not (os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_KEY"))


def uses_local_embedding_model() -> bool:
    return uses_local_chat_model() or not os.environ.get("SIMULACRA_EMBEDDING_MODEL")


@dataclass(frozen=True)
class Workspace:
    home: Path
    cache: Path

    @classmethod
    def from_environment(cls) -> "Workspace":
        home = os.environ.get("SIMULACRA_HOME") or platformdirs.user_data_dir("simulacra")
        cache = os.environ.get("SIMULACRA_CACHE") or platformdirs.user_cache_dir("simulacra")
        return cls(Path(home).expanduser().resolve(), Path(cache).expanduser().resolve())

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which another process finds this workspace, from whatever folder."""
        return {"SIMULACRA_HOME": str(self.home), "SIMULACRA_CACHE": str(self.cache)}

    @property
    def logs(self) -> Path:
        return self.home / "logs"

    @property
    def backups(self) -> Path:
        """Those that are taken unasked, before an upgrade or a restore."""
        return self.home / "backups"

    @property
    def run(self) -> Path:
        """Pid files, locks and addresses of what is running."""
        return self.home / "run"

    @property
    def sockets(self) -> Path:
        """Outside the workspace, because a socket's path may not pass about 100 bytes."""
        digest = hashlib.sha256(os.fsencode(self.home)).hexdigest()[:12]
        return Path("/tmp") / f"simulacra-{os.geteuid()}-{digest}"

    @property
    def embeds_database(self) -> bool:
        return not os.environ.get("DATABASE_URL")

    @property
    def database_url(self) -> str:
        # The port names the socket's file. Left out, it would follow the user's PGPORT.
        host = f"{quote(str(self.sockets), safe='')}:{DATABASE_PORT}"
        embedded = f"postgresql://{DATABASE_NAME}@{host}/{DATABASE_NAME}"
        return os.environ.get("DATABASE_URL") or embedded

    @property
    def redis_url(self) -> str:
        return os.environ.get("REDIS_URL") or f"unix://{self.sockets}/redis.sock?db=0"

    @property
    def model_server_url_file(self) -> Path:
        return self.run / "model-server.url"

    def model_server_url(self) -> str | None:
        """The local model server's OpenAI-compatible address, while it runs."""
        try:
            return self.model_server_url_file.read_text().strip()
        except FileNotFoundError:
            return None

    @property
    def model_notes(self) -> Path:
        return self.run / "models"

    def model_note(self, name: str, state: str) -> Path:
        """How workers and the command that serves local models talk: wanted, preparing, then ready or failed."""
        return self.model_notes / f"{name}.{state}"

    def secret_key(self) -> str:
        if configured := os.environ.get("SIMULACRA_SECRET_KEY"):
            return configured
        path = self.home / "secret-key"
        if not path.exists():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_name(f"secret-key.{secrets.token_hex(8)}")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            try:
                # A link fails if the file exists, so two first starts agree on one key.
                os.link(draft, path)
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        return path.read_text().strip()
