"""A large batch through `submit --async`, and a large outbox beside a receiver that is down."""

import csv
import json
import socket
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import cast

import rig
from figures import Row

MOST_KIB = 100_000_000 // 1024


def submit(folder: Path, proxy: rig.Server, orders: int, *flags: str) -> rig.Server:
    with (folder / "orders.jsonl").open("w") as lines:
        for n in range(1, orders + 1):
            items = [{"sku": f"A-{(n + k) % 977}", "quantity": k} for k in range(1, 6)]
            print(json.dumps({"orderRef": f"PO-{n}", "items": items}), file=lines)
    command = [str(rig.BUILD / "order-proxy"), "submit", "orders.jsonl", "--url", f"http://127.0.0.1:{proxy.port}",
               "--header", "X-Api-Key: bench", "--results", "results.jsonl", *flags]
    with (folder / "submit.log").open("w") as log:
        return rig.Server(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log), 0)


def count(ledger: Path, query: str) -> int:
    with closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as database:
        return int(database.execute(query).fetchone()[0])


def placed_exactly_once(folder: Path, legacy: rig.Server, orders: int) -> bool:
    """The legacy holds these orders and no others, each under the id in its result."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{legacy.port}/orders.csv") as answer:
        held = sorted(csv.reader(answer.read().decode().splitlines()[1:]))
    results = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    told = sorted([f"PO-{r['order']}", str(r["answer"]["id"])] for r in results if r["outcome"] == "placed")
    return len(results) == len(told) == orders and told == held


def killed_batch(folder: Path, slow_for: str, *flags: str) -> Iterator[Row]:
    orders, ledger = 100_000, folder / "orders.db"
    # Once while orders are being handed over, and twice while they are being placed.
    kills = [("SELECT count(*) FROM orders", 30_000),
             *(("SELECT count(*) FROM orders WHERE legacy_id IS NOT NULL", n) for n in (40_000, 70_000))]
    with ExitStack() as running:
        legacy = running.enter_context(rig.practice_legacy(folder, "--slow", "0.04", "--slow-for", slow_for))
        proxy = running.enter_context(rig.proxy(folder, legacy, ledger, *flags))
        client = submit(folder, proxy, orders, "--async")
        running.callback(client.process.kill)
        start, proxy_kib, client_kib = time.monotonic(), 0, 0
        while client.process.poll() is None:
            with suppress(StopIteration):  # It has just ended.
                client_kib = client.figure("VmHWM")
            proxy_kib = max(proxy_kib, proxy.figure("VmHWM"))
            if kills and count(ledger, kills[0][0]) >= kills[0][1]:
                kills.pop(0)
                proxy.process.kill()
                proxy.process.wait()
                command = cast(list[str], proxy.process.args)
                proxy = running.enter_context(rig.serving(command, proxy.port, folder / "restarted.log"))
            time.sleep(0.2)
        took = time.monotonic() - start
        is_right = client.process.returncode == 0 and not kills and placed_exactly_once(folder, legacy, orders)
    yield Row(f"100,000 orders, {3 - len(kills)} kills", f"{took:.0f} s", "each placed exactly once", is_right)
    yield Row("  peak memory of the proxy", f"{proxy_kib * 1024 / 1e6:.0f} MB", "under 100 MB", proxy_kib < MOST_KIB)
    yield Row("  peak memory of submit", f"{client_kib * 1024 / 1e6:.0f} MB", "under 100 MB", client_kib < MOST_KIB)


def batch(folder: Path) -> Iterator[Row]:
    """Every time is a tenth of its real length."""
    return killed_batch(folder, "3s", "--deadline", "2500ms", "--settle", "30s")


def batch_in_real_time(folder: Path) -> Iterator[Row]:
    return killed_batch(folder, "30s")


def webhooks(folder: Path) -> Iterator[Row]:
    orders, seconds, ledger = 50_000, 15, folder / "orders.db"
    with socket.socket() as receiver, rig.practice_legacy(folder) as legacy:
        receiver.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{receiver.getsockname()[1]}/"
        (folder / "proxy.toml").write_text(f'[webhooks.acme]\nurl = "{url}"\nsecret-env = "SECRET"\n')
        flags = ("--config", "proxy.toml", "--consumer-header", "X-Consumer")
        with rig.proxy(folder, legacy, ledger, *flags, env={"SECRET": "whsec_" + "A" * 32}) as proxy:
            submit(folder, proxy, orders, "--header", "X-Consumer: acme").process.wait()
            for habit in ("refuses", "hangs"):
                if habit == "hangs":
                    receiver.listen(128)
                before = proxy.cpu_seconds()
                time.sleep(seconds)
                share = (proxy.cpu_seconds() - before) / seconds
                waiting = count(ledger, "SELECT count(*) FROM webhooks WHERE delivery = 'waiting'")
                yield Row(f"{waiting:,} webhooks, a receiver that {habit}", f"{share:.2%} of a core", "under 1%",
                          waiting == orders and share < 0.01)
