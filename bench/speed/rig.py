"""The processes of a measurement, all on loopback, and the load on them."""

import os
import random
import socket
import struct
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build"
ORDER_PATH = "/v1/service/order"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Listener(Protocol):
    port: int


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    started_at: float = 0

    def figure(self, name: str) -> int:
        """From /proc/PID/status. Sizes are in KiB."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def bytes_written(self) -> int:
        """To files, its log among them."""
        lines = Path(f"/proc/{self.process.pid}/io").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("write_bytes:"))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


@contextmanager
def serving(command: Sequence[object], port: int, log: Path, env: Mapping[str, str] = {},
            patience: float = 30) -> Iterator[Server]:
    started_at = time.monotonic()
    with log.open("wb") as output:
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=output,
                                   env={**os.environ, **env}, cwd=log.parent)
    try:
        give_up = time.monotonic() + patience
        while not accepts(port):
            if process.poll() is not None or time.monotonic() > give_up:
                raise RuntimeError(f"{command[0]} did not start: {log.read_text()[-500:]}")
            time.sleep(0.002)
        yield Server(process, port, started_at)
    finally:
        process.terminate()
        process.wait()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder: Path, upstream: int | None = None, is_xml: bool = False) -> Iterator[Server]:
    """One worker. It passes requests to `upstream`, or else answers at once: 404 to a GET, and else 201."""
    port = free_port()
    answer = """default_type application/json; if ($request_method = GET) { return 404 '{}'; }
                return 201 '{"id":$connection$connection_requests,"status":"new"}';"""
    if is_xml:
        answer = """default_type application/xml;
                    return 201 '<order><id>$connection$connection_requests</id><status>new</status></order>';"""
    forward = 'proxy_pass http://legacy; proxy_http_version 1.1; proxy_set_header Connection "";'
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = folder / f"nginx-{port}.conf"
    config.write_text(f"""
        daemon off; master_process off; pid {folder}/nginx-{port}.pid; events {{ worker_connections 4096; }}
        http {{
          access_log off; client_body_buffer_size 256k; keepalive_requests 100000000; {temporary}
          upstream legacy {{ server 127.0.0.1:{upstream or port}; keepalive 256; keepalive_requests 100000000; }}
          server {{ listen 127.0.0.1:{port} backlog=4096; location / {{ {forward if upstream else answer} }} }}
        }}""")
    with serving(["/usr/sbin/nginx", "-e", "stderr", "-c", config], port, config.with_suffix(".log")) as server:
        yield server


@contextmanager
def practice_legacy(folder: Path, *flags: str) -> Iterator[Server]:
    port = free_port()
    with serving([BUILD / "practice-legacy", "--port", port, *flags], port, folder / "legacy.log") as server:
        yield server


def serve_command(legacy: Listener, ledger: object, port: int, lookup: bool = False,
                  reference: str = "/orderRef") -> list[object]:
    url = f"http://127.0.0.1:{legacy.port}{ORDER_PATH}"
    return [BUILD / "order-proxy", "serve", "--legacy-url", url, "--reference", reference,
            *(["--lookup-url", url + "/{reference}"] if lookup else ["--no-lookup"]),
            "--ledger", ledger, "--listen", f"127.0.0.1:{port}", "--admin-listen", f"127.0.0.1:{free_port()}",
            "--drain", "2s"]


@contextmanager
def proxy(folder: Path, legacy: Listener, ledger: object, *flags: str, lookup: bool = False,
          reference: str = "/orderRef", env: Mapping[str, str] = {}) -> Iterator[Server]:
    """With the default settings, but for `flags`. Its log goes to a file."""
    port = free_port()
    command = [*serve_command(legacy, ledger, port, lookup, reference), *flags]
    subprocess.run([BUILD / "order-proxy", "ledger", "import", "-", "--ledger", str(ledger)], input=b"reference\n",
                   cwd=folder, env={**os.environ, **env}, capture_output=True, check=True)
    log = folder / f"proxy-{port}.log"
    with serving(command, port, log, env) as server:
        yield server
    log.unlink()


@contextmanager
def postgresql(folder: Path) -> Iterator[str]:
    """A throwaway server with its default settings. Gives the URL of its database."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data, port = folder / "postgresql", free_port()
    data.mkdir()
    as_owner: list[object] = []
    if os.geteuid() == 0:  # PostgreSQL will not run as root.
        as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups"]
        folder.chmod(0o755)
        subprocess.run(["chown", "postgres:", data], check=True)
    subprocess.run([str(word) for word in (*as_owner, programs / "initdb", "-U", "bench", "-E", "UTF8", data)],
                   check=True, capture_output=True, cwd=folder)
    with serving([*as_owner, programs / "postgres", "-D", data, "-p", port, "-k", data], port, folder / "pg.log"):
        while subprocess.run([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 1:
            time.sleep(0.1)
        yield f"postgresql://bench@127.0.0.1:{port}/postgres"


class Syncs:
    """Counts the syncs of a process that is started with `env`."""

    def __init__(self, folder: Path, delay_us: int = 0) -> None:
        self.file = folder / "syncs"
        self.file.write_bytes(bytes(16))
        self.env = {"LD_PRELOAD": str(BUILD / "sync-shim.so"), "SYNC_COUNTERS": str(self.file),
                    "SYNC_DELAY_US": str(delay_us)}
        self.mark: tuple[int, ...] = (0, 0)

    def since_last(self) -> tuple[int, float]:
        """How many there were, and their milliseconds together."""
        before, self.mark = self.mark, struct.unpack("qq", self.file.read_bytes())
        return self.mark[0] - before[0], (self.mark[1] - before[1]) / 1e6


@dataclass(frozen=True)
class Load:
    orders: int
    rate: float
    median_ms: float
    cpu_us: float = 0  # Of the server, for each order.
    bytes_written: float = 0  # The same.


@dataclass(frozen=True)
class Orders:
    """How a load's orders differ from the usual."""
    scheme: str = "http"
    padding: int = 0
    headers: Sequence[str] = ()
    resources: int = 1  # They are named order, kind-1, kind-2 and so on.
    format: str = "json"


def start_load(server: Server, seconds: int, connections: int = 256, cycle: int = 0,
               pause_ms: int = 0, orders: Orders = Orders()) -> subprocess.Popen[str]:
    seed = 1 if cycle else random.getrandbits(31)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", HERE / "orders.lua",
               f"{orders.scheme}://127.0.0.1:{server.port}", "--", seed, cycle, pause_ms, orders.padding,
               orders.resources, orders.format, *orders.headers]
    return subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True)


def finish_load(wrk: subprocess.Popen[str], errors_are_expected: bool = False) -> Load:
    output = wrk.communicate()[0]
    orders, microseconds, median_us, errors = map(int, output.split("RESULT")[1].split())
    if errors and not errors_are_expected:
        raise RuntimeError(f"{errors} requests failed, so the rate means nothing:\n{output}")
    return Load(orders, orders / microseconds * 1e6, median_us / 1000)


def load(server: Server, seconds: int, connections: int = 256, cycle: int = 0, orders: Orders = Orders()) -> Load:
    cpu, written = server.cpu_seconds(), server.bytes_written()
    result = finish_load(start_load(server, seconds, connections, cycle, orders=orders))
    return replace(result, cpu_us=(server.cpu_seconds() - cpu) * 1e6 / result.orders,
                   bytes_written=(server.bytes_written() - written) / result.orders)


def warm_up(server: Server) -> None:
    """Places so many orders that the service files their keys and ids as fast as new ones come."""
    placed = 0
    while placed < 55_000:
        placed += load(server, 2).orders
