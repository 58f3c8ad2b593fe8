#!/usr/bin/env python3
"""Has an earlier release write the ledgers of its format's folder, with an order in every state.

Usage: make.py FORMAT OLD_BINARY POSTGRESQL_URL, where the URL names an empty database. Format 1 takes release 0.1.0,
and format 2 takes 0.2.0. It needs Debian's libfaketime, which puts the orders in the past.
"""

import glob
import http.client
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

HERE = Path(__file__).parent
FOREVER = "36500d"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "ORDER_PROXY_SEAL_KEY": bytes(range(32)).hex(),
    "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
    "FAKETIME": f"-{int(time.time()) - 1_704_067_200}",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
}

# What the legacy does where it does not simply answer 201 or 204.
POST_STATUS = {"REJECTED": 422, "DENIED": 401, "COMPENSATED": 500, "STUCK": 500, "Éa": 500, "éa": 500, "Üb": 500,
               "IN-DOUBT": 503, "ZOË": 503, "üb": 503, "QUEUED": 429}
POST_SECONDS = {"UNCLAIMED": 3, "PENDING": 60}
DELETE_STATUS = {"STUCK": 400, "Éa": 400, "éa": 400, "COMPENSATING": 503}


class Legacy(BaseHTTPRequestHandler):
    ids = count(1)

    def do_POST(self) -> None:
        reference = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["orderRef"]
        time.sleep(POST_SECONDS.get(reference, 0))
        status = POST_STATUS.get(reference, 201)
        self.answer(status, json.dumps({"id": f"id-{next(Legacy.ids)}"} if status == 201 else {"error": status}))

    def do_DELETE(self) -> None:
        self.answer(DELETE_STATUS.get(unquote(self.path.rsplit("/", 1)[1]), 204), "")

    def answer(self, status: int, body: str) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/json")
        if status == 429:
            self.send_header("Retry-After", "600")
        self.end_headers()
        self.wfile.write(body.encode())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Consumer:
    def __init__(self, port: int) -> None:
        self.port = port

    def begin(self, method: str, target: str, body: str = "", **headers: str) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, target, body.encode(), {"X-Api-Key": "acme-key-51c07e", **headers})
        return connection

    def send(self, reference: str, **headers: str) -> http.client.HTTPConnection:
        body = json.dumps({"orderRef": reference, "quantity": 1})
        return self.begin("POST", "/v2/order?source=shop", body, **{"Content-Type": "application/json", **headers})

    def place(self, reference: str, state: str, **headers: str) -> None:
        self.send(reference, **headers).getresponse()
        self.await_state(reference, state)

    def cancel(self, reference: str, state: str) -> None:
        self.begin("DELETE", f"/v2/order/{quote(reference)}").getresponse()
        self.await_state(reference, state)

    def await_state(self, reference: str, state: str) -> None:
        for _ in range(200):
            time.sleep(0.1)
            if json.load(self.begin("GET", f"/v2/order/{quote(reference)}").getresponse()).get("state") == state:
                return
        raise RuntimeError(f"{reference} did not become {state}")


@contextmanager
def service(binary: str, ledger: str, legacy_port: int) -> Iterator[Consumer]:
    """It ends by SIGKILL, which leaves every order as it is."""
    port = free_port()
    process = subprocess.Popen(
        [binary, "serve", f"--ledger={ledger}", f"--legacy-url=http://127.0.0.1:{legacy_port}/orders", "--no-lookup",
         "--reference=/orderRef", f"--listen=127.0.0.1:{port}", f"--admin-listen=127.0.0.1:{free_port()}",
         "--deadline=2s", "--settle=1h", "--claim-window=1h", f"--give-up-after={FOREVER}", "--breaker-failures=0"],
        env=ENVIRONMENT, stderr=subprocess.PIPE)
    try:
        assert process.stderr
        while b'"started"' not in (line := process.stderr.readline()):
            print(line.decode(), end="")
            assert line, "the service did not start"
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield Consumer(port)
    finally:
        process.kill()
        process.wait()


def add_pairs(consumer: Consumer) -> None:
    """References that format 2 puts under one fence."""
    for reference, state in (("KÖLN", "confirmed"), ("köln", "confirmed"), ("Zoë", "confirmed"), ("ZOË", "in_doubt"),
                             ("Éa", "stuck"), ("éa", "stuck"), ("Üb", "compensated"), ("üb", "in_doubt")):
        consumer.place(reference, state)


def add_batches(consumer: Consumer) -> None:
    """Tuesday's batch replays one of Monday's orders and tries another again. It is refused twice, and mends one."""
    for batch in ("monday", "tuesday"):
        consumer.place("BATCHED", "confirmed", **{"Batch-Id": batch})
        consumer.place("COMPENSATED", "compensated", **{"Batch-Id": batch})
    for reference in ("REFUSED", "MENDED"):
        consumer.send(reference, **{"Batch-Id": "tuesday", "Idempotency-Key": "key-CONFIRMED"}).getresponse()
    time.sleep(1)  # The refusals are written a moment later.
    consumer.place("MENDED", "confirmed", **{"Batch-Id": "tuesday"})


def fill(format_: int, binary: str, ledger: str) -> None:
    subprocess.run([binary, "ledger", "import", "-", "--ledger", ledger], env=ENVIRONMENT, check=True,
                   input="reference,legacy_id\nIMPORTED,7\n".encode())
    Legacy.ids = count(1)
    legacy_port = free_port()
    with service(binary, ledger, legacy_port) as consumer:
        consumer.place("NOT-SENT", "not_sent")
        legacy = ThreadingHTTPServer(("127.0.0.1", legacy_port), Legacy)
        threading.Thread(target=legacy.serve_forever, daemon=True).start()

        for reference, state in (("CONFIRMED", "confirmed"), ("REJECTED", "rejected"), ("DENIED", "rejected")):
            consumer.place(reference, state, **{"Idempotency-Key": f"key-{reference}"})
        consumer.place("AGAIN", "confirmed")
        consumer.cancel("AGAIN", "compensated")
        consumer.place("AGAIN", "confirmed")
        consumer.place("COMPENSATED", "compensated")
        consumer.place("STUCK", "stuck")
        consumer.place("COMPENSATING", "confirmed")
        consumer.cancel("COMPENSATING", "compensating")
        consumer.place("IN-DOUBT", "in_doubt")
        consumer.place("UNCLAIMED", "unclaimed")
        (add_pairs if format_ == 1 else add_batches)(consumer)
        with closing(consumer.send("PENDING")):
            consumer.await_state("PENDING", "pending")
            # Last, since its Retry-After holds up every later call.
            consumer.place("QUEUED", "queued", Prefer="respond-async")
    if format_ == 2:
        for words in (["pause", "--reason", "an upgrade"], ["resume"]):
            subprocess.run([binary, "ledger", *words, "--operator", "night-desk", "--ledger", ledger], env=ENVIRONMENT,
                           check=True)


def main(format_: int, binary: str, url: str) -> None:
    target = HERE / f"format_{format_}"
    with tempfile.TemporaryDirectory() as folder:
        fill(format_, binary, f"{folder}/orders.db")
        with closing(sqlite3.connect(f"{folder}/orders.db")) as ledger:
            ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (target / "sqlite.db").write_bytes(Path(folder, "orders.db").read_bytes())

    fill(format_, binary, url)
    dump = subprocess.run(["pg_dump", "--no-owner", "--inserts", url], check=True, capture_output=True, text=True)
    # Comments, and the commands that only psql understands.
    lines = [line for line in dump.stdout.splitlines() if line and not line.startswith(("--", "\\"))]
    (target / "postgresql.sql").write_text("\n".join(lines) + "\n")


main(int(sys.argv[1]), *sys.argv[2:])
