"""Legacies that are short of workers, limit their rate, are slow, or have been away."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import batches
import rig
import web
from figures import Row


class Legacy(web.Server):
    """Every call takes `seconds` of a worker, whether or not its caller still waits."""

    def __init__(self, seconds: float = 0.02, workers: int = 10_000, calls_a_second: int | None = None) -> None:
        super().__init__(self.answer)
        self.seconds, self.workers, self.calls_a_second = seconds, asyncio.Semaphore(workers), calls_a_second
        self.orders: set[str] = set()
        self.calls: Counter[str] = Counter()  # By method, or as "refused".
        self.last_second: deque[float] = deque()
        self.at_once = self.most_at_once = 0

    def is_over_limit(self) -> bool:
        now = time.monotonic()
        while self.last_second and self.last_second[0] <= now - 1:
            self.last_second.popleft()
        if len(self.last_second) == self.calls_a_second:
            return True
        self.last_second.append(now)
        return False

    async def answer(self, call: web.Message) -> web.Message:
        if self.is_over_limit():
            self.calls["refused"] += 1
            return web.response(429, headers={"retry-after": "1"})
        method = call.word(0)
        self.calls[method] += 1
        self.at_once += 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        async with self.workers:
            await asyncio.sleep(self.seconds)
        self.at_once -= 1

        reference = json.loads(call.body)["orderRef"] if method == "POST" else call.word(1).rpartition("/")[2]
        record, exists = json.dumps({"id": reference, "orderRef": reference}).encode(), reference in self.orders
        if method == "POST":
            self.orders.add(reference)
            return web.response(409) if exists else web.response(201, record)
        if method == "DELETE":
            self.orders.discard(reference)
        return web.response(200, record) if exists else web.response(404)


@asynccontextmanager
async def proxy_before(folder: Path, legacy: Legacy, *flags: str, lookup: bool) -> AsyncIterator[rig.Server]:
    await legacy.come_up()
    with rig.proxy(folder, legacy, f"{legacy.port}.db", *flags, lookup=lookup) as proxy:
        try:
            yield proxy
        finally:
            legacy.go_down()


@contextmanager
def submitting(folder: Path, proxy: rig.Server, orders: int, *flags: str) -> Iterator[rig.Server]:
    (folder / "results.jsonl").unlink(missing_ok=True)
    client = batches.submit(folder, proxy, orders, *flags)
    try:
        yield client
    finally:
        client.process.kill()
        client.process.wait()


async def queue(proxy: rig.Server, consumer: str, orders: int) -> None:
    async def hand_over(numbers: range) -> None:
        for number in numbers:
            request = web.order(f"{consumer}-{number}", consumer)
            request.headers["prefer"] = "respond-async"
            if (answer := await web.call(proxy.port, request)).word(1) != "202":
                raise RuntimeError(f"an order was not queued: {answer}")

    await asyncio.gather(*(hand_over(range(first, orders, 20)) for first in range(20)))


async def four_workers(folder: Path) -> AsyncIterator[Row]:
    """Every time is a tenth of its real length. 256 calls at once would wait for more than two deadlines."""
    orders, seconds, workers = 1000, 0.1, 4
    for name, flags in (("submit", ()), ("submit --async", ("--async",))):
        legacy = Legacy(seconds, workers)
        async with proxy_before(folder, legacy, "--deadline", "2500ms", "--settle", "30s", lookup=False) as proxy:
            began = time.monotonic()
            with submitting(folder, proxy, orders, "--concurrency", "256", *flags) as client:
                await web.until(lambda: client.process.poll() is not None, 90)
                share = (time.monotonic() - began) / (orders * seconds / workers)
                is_done = client.process.poll() == 0 and len(legacy.orders) == orders
        yield Row(f"four workers, {name}", f"{len(legacy.orders):,} in {share:.2f} of the ideal time",
                  "within 1.2", is_done and share <= 1.2)
        yield Row("  DELETEs", str(legacy.calls["DELETE"]), "under 2% of the orders",
                  legacy.calls["DELETE"] < 0.02 * orders)


async def rate_limit(folder: Path) -> AsyncIterator[Row]:
    """The first minute of 1,000 queued orders, with a lookup. The proxy is not told of the limit."""
    limit, seconds = 10, 60
    legacy = Legacy(calls_a_second=limit)
    async with proxy_before(folder, legacy, lookup=True) as proxy:
        await asyncio.gather(queue(proxy, "bench", 1000), asyncio.sleep(seconds))
        calls, placed = legacy.calls.copy(), len(legacy.orders)
    # A placed order has used two calls. Any other call that the legacy took was wasted.
    used, refused = 2 * placed / (limit * seconds), calls["refused"] / calls.total()
    yield Row("a limit of 10 calls a second", f"{placed} placed, {used:.0%} of it used", "at least 80%", used >= 0.8)
    yield Row("  calls refused", f"{calls['refused']}, or {refused:.1%}", "under 5%", refused < 0.05)


async def slow_calls(folder: Path) -> AsyncIterator[Row]:
    """Every call takes three deadlines, with a lookup. Beside 300 queued orders, 50 consumers wait and repeat."""
    queued, waiting = 300, 50
    legacy = Legacy(seconds=1.5)
    async with proxy_before(folder, legacy, "--deadline", "500ms", "--settle", "6s", "--claim-window", "2s",
                            lookup=True) as proxy:
        began = time.monotonic()
        await queue(proxy, "bench", queued)
        consumers = [asyncio.create_task(web.insist(proxy.port, web.order(f"PO-{n}", f"consumer-{n}")))
                     for n in range(waiting)]
        await web.until(lambda: len(legacy.orders) == queued + waiting and all(one.done() for one in consumers), 90)
        took = time.monotonic() - began
        told = sum(one.done() and one.result().word(1) == "201" for one in consumers)
        placed = told + sum(reference.startswith("bench-") for reference in legacy.orders)
        for one in consumers:
            one.cancel()
    lookups = legacy.calls["GET"] / legacy.calls.total()
    yield Row("every call takes three deadlines", f"{placed} of {queued + waiting} placed in {took:.0f} s", "all",
              placed == queued + waiting)
    yield Row("  lookups", f"{lookups:.0%} of calls; {legacy.calls['DELETE']} DELETEs", "under 60%", lookups < 0.6)
    yield Row("  most calls at once", str(legacy.most_at_once), "at most 256", legacy.most_at_once <= 256)


async def outage(folder: Path) -> AsyncIterator[Row]:
    """The legacy is away for 10 s. All of one consumer's queued orders exist there, and end at their lookup."""
    orders = 1000
    legacy = Legacy()
    legacy.orders = {f"earlier-{n}" for n in range(orders)}
    async with proxy_before(folder, legacy, lookup=True) as proxy:
        legacy.go_down()
        await asyncio.gather(queue(proxy, "earlier", orders), asyncio.sleep(2))
        await asyncio.gather(queue(proxy, "other", orders), asyncio.sleep(8))
        await legacy.come_up()
        began = time.monotonic()
        is_done = await web.until(lambda: len(legacy.orders) == 2 * orders, 90)
        took = time.monotonic() - began
    yield Row("after an outage, the other consumer", f"{len(legacy.orders) - orders:,} placed in {took:.0f} s",
              "all 1,000", is_done)
