"""Upgrading a large ledger of format 2."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import rig
from figures import Row

FIXTURE = rig.ROOT / "tests/db/upgrade/format_2/sqlite.db"
KEY = {"ORDER_PROXY_SEAL_KEY": bytes(range(32)).hex()}

# A million copies of one confirmed order, each with a random reference, key and legacy id.
MULTIPLY = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
    CREATE TEMP TABLE model AS SELECT * FROM orders WHERE reference = 'CONFIRMED';
    CREATE TEMP TABLE copies AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
    SELECT (SELECT max(id) FROM orders) + i AS id, lower(hex(randomblob(12))) AS name FROM n;
    INSERT INTO fences SELECT id, name, 1 FROM copies;
    INSERT INTO orders (id, fence_id, consumer, reference, scope, state, tombstone, attempts, legacy_id, request_id,
                        created_at, updated_at, notes, answer)
    SELECT c.id, c.id, consumer, name, scope, state, 0, 1, hex(randomblob(8)), request_id, created_at, updated_at,
           notes, randomblob(400) FROM copies c, model;
    INSERT INTO events (order_id, number, at, what, state, attempt, call, request_id)
    SELECT c.id, number, at, what, e.state, attempt, call, e.request_id
    FROM copies c CROSS JOIN events e WHERE e.order_id = (SELECT id FROM model);
    INSERT INTO bindings SELECT randomblob(16), consumer, randomblob(16), c.id FROM copies c, model;
    PRAGMA journal_mode = WAL"""


def migration(folder: Path) -> Iterator[Row]:
    ledger = folder / "old.db"
    shutil.copy(FIXTURE, ledger)
    with closing(sqlite3.connect(ledger)) as database:
        database.executescript(MULTIPLY)
    with rig.nginx(folder) as legacy:
        port = rig.free_port()
        command = [*rig.serve_command(legacy, ledger, port), "--retention", "36500d"]
        with rig.serving(command, port, folder / "proxy.log", KEY, patience=600) as proxy:
            took, megabytes = time.monotonic() - proxy.started_at, proxy.figure("VmHWM") * 1024 / 1e6
    yield Row("migrating a million orders", f"{took:.0f} s in {megabytes:.0f} MB", "60 s in 100 MB",
              took < 60 and megabytes <= 100)
