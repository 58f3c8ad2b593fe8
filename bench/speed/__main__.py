"""Measures the service beside nginx, prints a table, and draws build/bench.svg. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

import batches
import chart
import figures
import rig

QUICK = (figures.throughput, figures.syncs, figures.one_million, figures.memory, figures.postgresql)
LONG = (figures.ten_million, figures.import_dump, figures.soak, batches.batch, batches.batch_in_real_time,
        batches.webhooks)


def main() -> int:
    known = {measure.__name__: measure for measure in (*QUICK, *LONG)}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=[measure.__name__ for measure in QUICK],
                        help=f"all, or some of: {', '.join(known)}. By default the first {len(QUICK)}")
    names = parser.parse_args().names
    if unknown := set(names) - {"all", *known}:
        parser.error(f"there is no measurement {min(unknown)}")

    rows = []
    for name in known if "all" in names else names:
        # Not in /tmp, which may be in memory, where a sync costs nothing.
        with tempfile.TemporaryDirectory(prefix="order-proxy-bench-", dir="/var/tmp") as folder:
            for row in known[name](Path(folder)):
                verdict = {True: "met", False: "MISSED", None: ""}[row.is_met]
                print(f"{row.figure:42} {row.value:36} {row.target:25} {verdict}".rstrip(), flush=True)
                rows.append(row)
    if rates := [(row.figure, row.rate) for row in rows if row.rate]:
        (rig.BUILD / "bench.svg").write_text(chart.draw(rates))
    return any(row.is_met is False for row in rows)


sys.exit(main())
