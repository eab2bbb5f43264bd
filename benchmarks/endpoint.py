"""A stand-in chat endpoint that costs almost no CPU, in a process of its own. It answers after a set latency."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2

OPTIONS = ["Never", "Seldom", "Often", "Always"]
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    url: str

    def counts(self) -> dict[str, Any]:
        """Since last asked: when each call came, the most at once, and how many each host made."""
        return httpx2.get(f"{self.url}/counts", trust_env=False).json()


@contextmanager
def endpoint(latency: float, host: str = "127.0.0.1") -> Iterator[Endpoint]:
    command = [sys.executable, __file__, str(latency), host]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Endpoint(f"http://{host}:{int(server.stdout.readline())}/v1")
        finally:
            server.kill()


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    """The first option, in whatever form was asked for."""
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema:
        content = json.dumps({name: _example(each) for name, each in schema["properties"].items()})
    else:
        content = f"ANSWER: A\n{OPTIONS[0]}" if "ANSWER:" in str(request["messages"]) else OPTIONS[0]
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    about = {"id": "stand-in", "object": "chat.completion", "created": 1, "model": request["model"]}
    return {**about, "choices": [choice], "usage": usage}


def _example(schema: dict[str, Any]) -> Any:
    if "enum" in schema:
        return OPTIONS[0] if OPTIONS[0] in schema["enum"] else schema["enum"][0]
    return [f"Note {number}." for number in range(5)] if schema["type"] == "array" else "Some words."


class _Server:
    def __init__(self, latency: float) -> None:
        self.latency = latency
        self.at_once = 0
        self.counts = self._no_counts()

    def _no_counts(self) -> dict[str, Any]:
        return {"most_at_once": 0, "times": [], "hosts": {}}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("peername")[0]
        try:
            # Anything but a GET or a POST, such as a TLS greeting, is hung up on.
            while (first := await reader.readexactly(1)) in b"GP":
                head = first + await reader.readuntil(b"\r\n\r\n")
                if head.startswith(b"GET /v1/counts"):
                    reply, self.counts = self.counts, self._no_counts()
                elif head.startswith(b"GET"):
                    reply = {"object": "list", "data": [{"id": "stand-in", "object": "model"}]}
                else:
                    reply = await self._call(host, await reader.readexactly(int(_LENGTH.search(head)[1])))
                body = json.dumps(reply).encode()
                start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                writer.write(start % len(body) + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        writer.close()

    async def _call(self, host: str, body: bytes) -> dict[str, Any]:
        counts = self.counts
        self.at_once += 1
        counts["hosts"][host] = counts["hosts"].get(host, 0) + 1
        counts["times"].append(time.time())
        counts["most_at_once"] = max(counts["most_at_once"], self.at_once)
        await asyncio.sleep(self.latency)
        self.at_once -= 1
        return _answer(json.loads(body))


async def _main(latency: float, host: str) -> None:
    server = await asyncio.start_server(_Server(latency).serve, host, 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(float(sys.argv[1]), sys.argv[2]))
