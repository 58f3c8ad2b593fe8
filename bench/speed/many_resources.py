"""What it costs to serve twenty resources in place of one."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import rig
from figures import ROUNDS, SECONDS, Row, rate_row

RESOURCES = 20


def resources(folder: Path) -> Iterator[Row]:
    """The same load on one resource, and spread evenly over twenty, by turns; the median of three rounds."""
    one, many, idle_kib = [], [], []
    with rig.nginx(folder) as legacy:
        config = folder / "resources.toml"
        config.write_text("[resource.order]\n" + "".join(
            f'[resource.kind-{n}]\nlegacy-url = "http://127.0.0.1:{legacy.port}/v1/kind-{n}"\n'
            for n in range(1, RESOURCES)))
        for round_ in range(ROUNDS):
            with rig.proxy(folder, legacy, f"one-{round_}.db") as proxy:
                one.append(rig.load(proxy, SECONDS).rate)
            with rig.proxy(folder, legacy, f"many-{round_}.db", "--config", str(config)) as proxy:
                time.sleep(2)
                idle_kib.append(proxy.figure("VmRSS"))
                many.append(rig.load(proxy, SECONDS, orders=rig.Orders(resources=RESOURCES)).rate)
    idle_mb = max(idle_kib) * 1024 / 1e6
    yield rate_row(f"new orders, {RESOURCES} resources", median(many), median(one), "one", (9, 10))
    yield Row(f"memory, idle with {RESOURCES} resources", f"{idle_mb:.0f} MB", "under 40 MB", idle_mb < 40)
