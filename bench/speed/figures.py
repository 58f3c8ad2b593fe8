"""One function per measurement. Each yields its rows of the table."""

import asyncio
import resource
import subprocess
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import rig

ROUNDS = 3
SECONDS = 5
REPLAYED = 5000
DEADLINE_SECONDS = 25


@dataclass(frozen=True)
class Row:
    figure: str
    value: str
    target: str = ""
    is_met: bool | None = None
    rate: float | None = None  # For the chart.


def rate_row(figure: str, rate: float, base: float, base_name: str, least: tuple[int, int]) -> Row:
    return Row(figure, f"{rate:,.0f}/s, {rate / base:.2f} of {base_name}", f"at least {least[0]}/{least[1]}",
               rate / base >= least[0] / least[1], rate)


def throughput(folder: Path) -> Iterator[Row]:
    """nginx and the proxy by turns; the median of three rounds."""
    loads: defaultdict[str, list[rig.Load]] = defaultdict(list)
    syncs_of_replays = 0
    with rig.nginx(folder) as legacy, rig.nginx(folder, legacy.port) as plain:
        with rig.proxy(folder, legacy, "replays.db") as proxy:
            while rig.load(proxy, 3, cycle=REPLAYED).orders < 2 * REPLAYED:
                pass
        for round_ in range(ROUNDS):
            for connections in (256, 64):
                loads[f"nginx {connections}"].append(rig.load(plain, SECONDS, connections))
                with rig.proxy(folder, legacy, f"{connections}-{round_}.db") as proxy:
                    loads[f"new {connections}"].append(rig.load(proxy, SECONDS, connections))
            with rig.proxy(folder, legacy, f"sustained-{round_}.db") as proxy:
                rig.warm_up(proxy)
                loads["sustained"].append(rig.load(proxy, SECONDS))
            with rig.proxy(folder, legacy, f"lookup-{round_}.db", lookup=True) as proxy:
                loads["lookup"].append(rig.load(proxy, SECONDS))
            syncs = rig.Syncs(folder)
            with rig.proxy(folder, legacy, "replays.db", env=syncs.env) as proxy:
                syncs.since_last()
                loads["replays"].append(rig.load(proxy, SECONDS, cycle=REPLAYED))
                syncs_of_replays += syncs.since_last()[0]
    rate = {name: median(load.rate for load in rounds) for name, rounds in loads.items()}
    cpu = {name: median(load.cpu_us for load in rounds) for name, rounds in loads.items()}
    yield Row("nginx", f"{rate['nginx 256']:,.0f}/s", rate=rate["nginx 256"])
    yield rate_row("new orders", rate["new 256"], rate["nginx 256"], "nginx", (1, 4))
    yield Row("  after the first 55,000",
              f"{rate['sustained']:,.0f}/s, {rate['sustained'] / rate['nginx 256']:.2f} of nginx")
    yield rate_row("new orders, with a lookup", rate["lookup"], rate["nginx 256"], "nginx", (1, 6))
    yield Row("nginx, 64 connections", f"{rate['nginx 64']:,.0f}/s")
    yield replace(rate_row("new orders, 64 connections", rate["new 64"], rate["nginx 64"], "nginx", (1, 6)), rate=None)
    yield rate_row("replays", rate["replays"], rate["nginx 256"], "nginx", (1, 3))
    yield Row("syncs during replays", str(syncs_of_replays), "the heartbeat's, 1 in 10 s",
              syncs_of_replays <= ROUNDS)
    for name, figure in (("new 256", "bytes written for a new order"), ("sustained", "  after the first 55,000")):
        written = median(load.bytes_written for load in loads[name])
        yield Row(figure, f"{written / 1000:.1f} KB", "under 10 KB", written < 10_000)
    yield Row("processor time of a new order", f"{cpu['new 256']:.0f} µs; {cpu['lookup']:.0f} with a lookup")
    yield Row("  of a replay, and of nginx's request", f"{cpu['replays']:.0f} µs, and {cpu['nginx 256']:.0f}")


def syncs(folder: Path) -> Iterator[Row]:
    with rig.nginx(folder) as legacy:
        direct = rig.load(legacy, 3, connections=1)
        counter = rig.Syncs(folder)
        with rig.proxy(folder, legacy, "quick.db", env=counter.env) as proxy:
            counter.since_last()
            alone = rig.load(proxy, SECONDS, connections=1)
            count, milliseconds = counter.since_last()
            busy = rig.load(proxy, SECONDS)
            per_busy_order = counter.since_last()[0] / busy.orders
        size = (folder / "quick.db").stat().st_size / (alone.orders + busy.orders)
        with rig.proxy(folder, legacy, "slow.db", env=rig.Syncs(folder, delay_us=5000).env) as proxy:
            slowed = rig.load(proxy, SECONDS).rate

    per_order, sync_ms = count / alone.orders, milliseconds / count
    added = alone.median_ms - direct.median_ms - 2 * sync_ms
    yield Row("syncs per order, alone", f"{per_order:.2f}", "about 2", 1.9 < per_order < 2.1)
    yield Row("syncs per order, 256 connections", f"{per_busy_order:.3f}", "under 0.1", per_busy_order < 0.1)
    yield Row("new orders, syncs of 5 ms", f"{slowed:,.0f}/s", "at least 5,000", slowed >= 5000, slowed)
    yield Row("latency added, one connection", f"two syncs of {sync_ms:.2f} ms + {added:.2f} ms", "+ under 0.5 ms",
              added < 0.5)
    yield Row("disk per order", f"{size:,.0f} bytes")


def place_one(proxy: rig.Server) -> None:
    body = b'{"orderRef":"first-%d"}' % time.time_ns()
    request = urllib.request.Request(f"http://127.0.0.1:{proxy.port}/v2/order", body, {"X-Api-Key": "bench"})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def large_ledger(folder: Path, millions: int, least: tuple[int, int]) -> Iterator[Row]:
    subprocess.run([rig.BUILD / "fill-ledger", folder / "large.db", str(millions * 1_000_000)], check=True,
                   stdout=subprocess.DEVNULL)
    subprocess.run(["sync", folder / "large.db"], check=True)
    empty, large, starts = [], [], []
    with rig.nginx(folder) as legacy:
        for round_ in range(ROUNDS):
            with rig.proxy(folder, legacy, f"round-{round_}.db") as proxy:
                empty.append(rig.load(proxy, SECONDS).rate)
            with rig.proxy(folder, legacy, "large.db") as proxy:
                place_one(proxy)
                starts.append(time.monotonic() - proxy.started_at)
                rig.warm_up(proxy)
                large.append(rig.load(proxy, SECONDS).rate)
    yield rate_row(f"new orders, {millions} million in the ledger", median(large), median(empty), "empty", least)
    yield Row(f"start to first order, {millions} million", f"{max(starts):.2f} s", "under 1 s", max(starts) < 1)


def one_million(folder: Path) -> Iterator[Row]:
    return large_ledger(folder, 1, (2, 3))


def ten_million(folder: Path) -> Iterator[Row]:
    return large_ledger(folder, 10, (1, 2))


async def wait_for_answer(port: int, number: int) -> float:
    await asyncio.sleep(number / 4000)
    body = b'{"orderRef":"waiting-%d","note":"%s"}' % (number, b"x" * 310)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"POST /v2/order HTTP/1.1\r\nHost: bench\r\nX-Api-Key: consumer-%d\r\nContent-Length: %d\r\n\r\n%s"
                 % (number, len(body), body))
    began = time.monotonic()
    status = await asyncio.wait_for(reader.readline(), 2 * DEADLINE_SECONDS)
    writer.close()
    if not status.startswith((b"HTTP/1.1 503", b"HTTP/1.1 504")):
        raise RuntimeError(f"a consumer of a legacy that hangs got {status!r}")
    return time.monotonic() - began


def memory(folder: Path) -> Iterator[Row]:
    async def crowd(port: int) -> list[float]:
        return list(await asyncio.gather(*(wait_for_answer(port, number) for number in range(10_000))))

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with rig.practice_legacy(folder, "--slow", "1", "--slow-for", "600s") as legacy:
        with rig.proxy(folder, legacy, "orders.db") as proxy:
            time.sleep(3)
            idle = proxy.figure("VmRSS") * 1024 / 1e6
            waits = asyncio.run(crowd(proxy.port))
            peak, threads = proxy.figure("VmHWM") * 1024 / 1e6, proxy.figure("Threads")
    if min(waits) < 3:
        raise RuntimeError("some consumers were answered before all had come")
    yield Row("memory, idle", f"{idle:.0f} MB", "under 25 MB", idle < 25)
    yield Row("memory, 10,000 waiting", f"{peak:.0f} MB, {threads} threads", "under 150 MB, 16 threads",
              peak < 150 and threads <= 16)
    yield Row("their longest wait", f"{max(waits):.2f} s", "the 25 s deadline", max(waits) < DEADLINE_SECONDS + 0.1)


def postgresql(folder: Path) -> Iterator[Row]:
    key = {"ORDER_PROXY_SEAL_KEY": "5e" * 32}
    with rig.nginx(folder) as legacy, rig.postgresql(folder) as url:
        for count, name in ((1, "one replica"), (3, "three replicas")):
            with ExitStack() as stack:
                replicas = [stack.enter_context(rig.proxy(folder, legacy, url, env=key)) for _ in range(count)]
                loads = [rig.start_load(replica, 2 * SECONDS, 256 // count) for replica in replicas]
                rate = sum(rig.finish_load(wrk).rate for wrk in loads)
            yield Row(f"new orders, PostgreSQL, {name}", f"{rate:,.0f}/s", rate=rate)


def import_dump(folder: Path) -> Iterator[Row]:
    """Five million rows into a new ledger that is not being served, and then held against it."""
    rows = 5_000_000
    with open(folder / "dump.csv", "w") as dump:
        dump.write("reference,legacy_id\n")
        dump.writelines(f"PO-{number},{number + 1000}\n" for number in range(rows))
    for command in ("import", "reconcile"):
        began, peak_kib = time.monotonic(), 0
        with subprocess.Popen([rig.BUILD / "order-proxy", "ledger", command, "dump.csv"], cwd=folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            # Not `ru_maxrss`, which starts from the peak of the parent.
            while process.poll() is None:
                with suppress(StopIteration):  # It has just ended.
                    peak_kib = rig.Server(process, 0).figure("VmHWM")
                time.sleep(0.05)
        if process.returncode != 0:
            raise RuntimeError(f"ledger {command} failed")
        rate, megabytes = rows / (time.monotonic() - began), peak_kib * 1024 / 1e6
        yield Row(f"{command}, 5 million rows", f"{rate:,.0f}/s in {megabytes:.0f} MB", "50,000/s in 100 MB",
                  rate >= 50_000 and megabytes <= 100)


def soak(folder: Path) -> Iterator[Row]:
    """Twenty minutes in which calls are slow, fail and lose their answers. The first five fill the caches."""
    faults = ("--slow", "0.02", "--slow-for", "1500ms", "--failing", "0.01", "--losing", "0.01")
    with rig.practice_legacy(folder, *faults) as legacy:
        with rig.proxy(folder, legacy, "orders.db", "--deadline", "600ms", "--settle", "2500ms") as proxy:
            wrk = rig.start_load(proxy, 20 * 60, connections=64, pause_ms=100)
            samples = []
            for _ in range(20 * 12 - 1):
                time.sleep(5)
                samples.append((proxy.figure("RssAnon") * 1024 / 1e6, proxy.descriptors()))
            orders = rig.finish_load(wrk, errors_are_expected=True).orders
    for column, name in enumerate(("MB of heap", "descriptors")):
        early, late = (median(sample[column] for sample in part) for part in (samples[60:84], samples[-24:]))
        yield Row(f"{name}, 20 min of faults", f"{early:.0f} at minute 6, {late:.0f} at 19; {orders:,} orders",
                  "flat (within 10%)", late < early * 1.1)
