"""A real framework restarts under open orders, with default times and --atomic-create."""

import asyncio
import json
import subprocess
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

import rig
import web
from figures import Row

OPEN_ORDERS = 200
SECONDS_AWAY = 2


class Gateway(web.Server):
    """Counts the calls. While it holds POSTs, every other one is saved first, and none is answered."""

    def __init__(self, back_end: int) -> None:
        super().__init__(self.forward)
        self.back_end = back_end
        self.calls: Counter[str] = Counter()
        self.is_holding, self.taken, self.held = False, 0, 0
        self.delay = 0.0

    async def forward(self, call: web.Message) -> web.Message:
        self.calls[call.word(0)] += 1
        call.line = call.line.replace(rig.ORDER_PATH, "/orders")
        if self.is_holding and call.word(0) == "POST":
            self.taken += 1
            if self.taken % 2 == 0:
                await web.call(self.back_end, call)
            self.held += 1
            await asyncio.sleep(3600)
        await asyncio.sleep(self.delay)
        return await web.call(self.back_end, call)


async def restart(folder: Path) -> AsyncIterator[Row]:
    async def consumer(reference: str) -> tuple[str, float]:
        answer = await web.insist(proxy.port, web.order(reference))
        return json.loads(answer.body).get("id", ""), time.monotonic()

    subprocess.run([rig.ROOT / "scripts/install-frameworks"], check=True, stdout=subprocess.DEVNULL)
    port = rig.free_port()
    fastify = [rig.ROOT / "tests/frameworks/start", "fastify", port, folder]
    gateway = Gateway(port)
    await gateway.come_up()
    with rig.proxy(folder, gateway, "orders.db", "--atomic-create", lookup=True) as proxy:
        with rig.serving(fastify, port, folder / "fastify.log") as back_end:
            # The proxy starts with fewer slots than there will be open orders. It adds more only while that does not
            # slow the calls down, so a fixed delay must outweigh this gateway's own work.
            gateway.delay = 0.5
            for wave in range(4):
                await asyncio.gather(*(consumer(f"earlier-{wave}-{n}") for n in range(256)))
            gateway.delay, gateway.is_holding = 0, True
            consumers = {f"PO-{n}": asyncio.create_task(consumer(f"PO-{n}")) for n in range(OPEN_ORDERS)}
            if not await web.until(lambda: gateway.held == OPEN_ORDERS, 10):
                raise RuntimeError(f"only {gateway.held} orders were open")
            back_end.process.kill()
            gateway.go_down()
            gateway.is_holding = False
        await asyncio.sleep(SECONDS_AWAY)
        with rig.serving(fastify, port, folder / "fastify.log"):
            await gateway.come_up()
            returned = time.monotonic()
            await asyncio.wait(consumers.values(), timeout=60)
            listed = await web.call(port, web.Message("GET /orders HTTP/1.1", headers={"host": "bench"}))
        gateway.go_down()

    told = {reference: task.result() for reference, task in consumers.items() if task.done()}
    saved = Counter((one["orderRef"], one["id"]) for one in json.loads(listed.body))
    holding = sum(saved[reference, legacy_id] == 1 for reference, (legacy_id, _) in told.items())
    last = max((at for _, at in told.values()), default=returned) - returned
    yield Row(f"Fastify restarts under {OPEN_ORDERS} open orders", f"{holding} held, the last {last:.1f} s after",
              "all, once, within 10 s", holding == OPEN_ORDERS and last <= 10)
    yield Row("  DELETEs", str(gateway.calls["DELETE"]), "none", gateway.calls["DELETE"] == 0)
