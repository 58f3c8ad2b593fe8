"""Programs in a temporary folder, which listen on loopback only."""

import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path


class Failure(Exception):
    pass


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def eventually(holds: Callable[[], object], seconds: float) -> bool:
    limit = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > limit:
            return False
        time.sleep(0.5)
    return True


def call(port: int, method: str, target: str, body: str = "", headers: dict[str, str] | None = None) -> tuple[int, str]:
    """The answer's status and body. The status is 0 if no answer came."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        try:
            connection.request(method, target, body.encode() or None, headers or {})
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        except (OSError, http.client.HTTPException) as error:
            return 0, str(error)


class Rig(ExitStack):
    """Ends every program that it has started when it is left."""

    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        super().__init__()
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
        self.environment = inherited | environment

    def free_port(self) -> int:
        """The port stays bound, so that no outgoing connection takes it before its server listens."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(words, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=600)

    def output_of(self, *words: str) -> str:
        ended = self.run(*words)
        expect(ended.returncode == 0, f"`{' '.join(words)}` failed:\n{ended.stdout}{ended.stderr}")
        return ended.stdout

    def serve(self, name: str, port: int, target: str, *words: str) -> subprocess.Popen[bytes]:
        """Starts a server, and returns once it answers a GET of `target`."""
        log = self.folder / f"{name}.log"
        with log.open("ab") as file:
            server = subprocess.Popen(
                words, cwd=self.folder, env=self.environment, stdout=file, stderr=file, start_new_session=True
            )
        self.callback(self.end, server)
        is_in_time = eventually(lambda: server.poll() is not None or call(port, "GET", target)[0], 900)
        expect(is_in_time and server.poll() is None, f"{name} did not start:\n{log.read_text()[-2000:]}")
        return server

    @staticmethod
    def end(server: subprocess.Popen[bytes]) -> None:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
