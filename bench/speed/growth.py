"""What must not grow: the cost of a reference that many consumers use, and the memory of large answers."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from statistics import median

import rig
import web
from figures import Row

MOST_MB = (256 << 20) / 1e6 + 100


async def crowded_reference(folder: Path) -> AsyncIterator[Row]:
    """On one connection, by turns: a new consumer's order under the crowded reference, and under its own."""
    async def place(reference: str, consumer: int) -> float:
        began = time.perf_counter()
        writer.write(web.order(reference, f"consumer-{consumer}").wire())
        if (answer := await web.read(reader)).word(1) != "201":
            raise RuntimeError(f"an order was not placed: {answer}")
        return (time.perf_counter() - began) * 1000

    crowd = 10_000
    for scope in ("global", "consumer"):
        flags = ("--reference-scope", scope, "--client-key-header", "X-Api-Key")
        with rig.nginx(folder) as legacy, rig.proxy(folder, legacy, f"{scope}.db", *flags) as proxy:
            reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
            with closing(writer):
                for n in range(crowd):
                    await place("1", n)
                for kind in ("new order", "replay"):
                    times = [(await place("1", n), await place(f"PO-{n}", n)) for n in range(crowd, crowd + 500)]
                    crowded, alone = (median(pair[side] for pair in times) for side in (0, 1))
                    yield Row(f"10,000 consumers, {scope} scope, {kind}",
                              f"{crowded:.2f} ms, {crowded / alone:.2f} of one's", "under twice", crowded < 2 * alone)


def large_answer(order: web.Message) -> bytes:
    """It differs from order to order, since the proxy keeps equal answers once."""
    return (b'{"id":1,"order":%s,"note":"' % order.body).ljust((10 << 20) - 2, b"x") + b'"}'


async def read_nothing(proxy: rig.Server, reference: str) -> socket.socket:
    """Sends an order, and waits until its answer begins."""
    client = socket.create_connection(("127.0.0.1", proxy.port))
    client.sendall(web.order(reference).wire())
    client.setblocking(False)
    await asyncio.get_running_loop().sock_recv(client, 1)
    return client


async def large_answers(folder: Path) -> AsyncIterator[Row]:
    """Answers of 10 MiB to clients that do not read. Then all repeat at once, and each must get its whole answer."""
    async def answer(order: web.Message) -> web.Message:
        return web.response(201, large_answer(order))

    async def is_replayed(reference: str) -> bool:
        order = web.order(reference)
        while True:
            try:
                return (await web.insist(proxy.port, order)).body == large_answer(order)
            except (ConnectionError, asyncio.IncompleteReadError):
                await asyncio.sleep(1)

    legacy = web.Server(answer)
    await legacy.come_up()
    for name, references in (("150 readers of one", ["PO-1"] * 150), ("64 orders, each a", [*map(str, range(64))])):
        with rig.proxy(folder, legacy, f"{len(references)}.db") as proxy:
            await web.call(proxy.port, web.order(references[0]))
            clients = await asyncio.gather(*(read_nothing(proxy, reference) for reference in references))
            is_whole = all(await asyncio.wait_for(asyncio.gather(*map(is_replayed, set(references))), 90))
            peak = proxy.figure("VmHWM") * 1024 / 1e6
            for client in clients:
                client.close()
        yield Row(f"{name} 10 MiB answer", f"{peak:.0f} MB" + ("" if is_whole else ", and answers lost"),
                  f"under {MOST_MB:.0f} MB", is_whole and peak < MOST_MB)
    legacy.go_down()
