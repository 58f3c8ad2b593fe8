"""Measures the service, prints a table, and draws docs/bench.svg. Exits 1 if a target is missed."""

import argparse
import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

import batches
import chart
import figures
import growth
import interfaces
import many_resources
import memory
import migration
import restart
import rig
import strain
import xml_orders
from figures import Row

Measure = Callable[[Path], Iterator[Row] | AsyncIterator[Row]]

USUAL: list[Measure] = [
    figures.throughput, figures.syncs, figures.one_million, figures.postgresql, figures.memory,
    growth.crowded_reference, growth.large_answers, memory.memory_limit, strain.four_workers, strain.rate_limit,
    strain.slow_calls, strain.outage, restart.restart, batches.batch, batches.webhooks, figures.import_dump,
    interfaces.interfaces, migration.migration, many_resources.resources, xml_orders.xml]
LONG: list[Measure] = [figures.ten_million, figures.soak, batches.batch_in_real_time]


async def collect(rows: AsyncIterator[Row]) -> list[Row]:
    return [row async for row in rows]


def run(measure: Measure) -> list[Row]:
    # Not in /tmp, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="order-proxy-bench-", dir="/var/tmp") as folder:
        rows = measure(Path(folder))
        try:
            return list(rows) if isinstance(rows, Iterator) else asyncio.run(collect(rows))
        except (RuntimeError, OSError) as error:
            return [Row(measure.__name__, f"failed: {error!r}", is_met=False)]


def main() -> int:
    known = {measure.__name__: measure for measure in (*USUAL, *LONG)}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"some of: {', '.join(known)}. By default all but the last {len(LONG)}, and the chart")
    names = parser.parse_args().names
    if unknown := set(names) - set(known):
        parser.error(f"there is no measurement {min(unknown)}")

    rows = []
    for measure in [known[name] for name in names] or USUAL:
        for row in run(measure):
            verdict = {True: "met", False: "MISSED", None: ""}[row.is_met]
            print(f"{row.figure:46} {row.value:38} {row.target:25} {verdict}".rstrip(), flush=True)
            rows.append(row)
    if not names:
        (rig.ROOT / "docs/bench.svg").write_text(chart.draw([(row.figure, row.rate) for row in rows if row.rate]))
    return any(row.is_met is False for row in rows)


sys.exit(main())
