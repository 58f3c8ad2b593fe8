"""Three ways to use up memory. Each must stay within --max-buffered and 100 MB, before and after a crash."""

import asyncio
import resource
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import rig
import web
from figures import Row
from growth import MOST_MB

# Puts a load on the proxy, and says whether the proxy has done right by it. The flag is set after the restart.
Strain = Callable[[rig.Server, bool], Awaitable[bool]]


async def around_a_crash(folder: Path, name: str, legacy: web.Server, strain: Strain, *flags: str) -> Row:
    peaks, is_right = [], True
    await legacy.come_up()
    for is_restarted in (False, True):
        with rig.proxy(folder, legacy, f"{legacy.port}.db", *flags) as proxy:
            is_right &= await strain(proxy, is_restarted)
            peaks.append(proxy.figure("VmHWM") * 1024 / 1e6)
            proxy.process.kill()
    legacy.go_down()
    figures = f"{peaks[0]:.0f} MB, and {peaks[1]:.0f} after a restart" + ("" if is_right else "; wrong answers")
    return Row(name, figures, f"under {MOST_MB:.0f} MB", is_right and max(peaks) < MOST_MB)


async def create(_order: web.Message) -> web.Message:
    return web.response(201, b'{"id":1}')


async def millions_of_ones(proxy: rig.Server, _is_restarted: bool) -> bool:
    """The array alone, which is refused, and as an order's lines."""
    ones = b"[" + b"1," * ((5 << 20) - 50) + b"1]"
    alone, order = web.order(""), web.order("PO-1")
    alone.body, order.body = ones, order.body[:-1] + b',"lines":' + ones + b"}"
    return [(await web.insist(proxy.port, request)).word(1) for request in (alone, order)] == ["400", "201"]


async def slow_clients(proxy: rig.Server, is_restarted: bool) -> bool:
    """Each sends 40 KB of a body of 100 KB, and then nothing. An ordinary order must get through."""
    request = web.order("slow")
    request.body = request.body.ljust(100_000)
    start = request.wire()[:40_000]
    with ExitStack() as clients:
        for _ in range(16_000):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", proxy.port)))
            with suppress(ConnectionError):
                client.sendall(start)
        answer = await web.insist(proxy.port, web.order(f"beside-{is_restarted}"))
    return answer.word(1) == "201"


def late_answer(order: web.Message) -> bytes:
    return (b'{"id":%s,"note":"' % order.body.split(b":")[1][:-1]).ljust((4 << 20) - 2, b"x") + b'"}'


async def answer_late(order: web.Message) -> web.Message:
    await asyncio.sleep(2.5)
    return web.response(201, late_answer(order))


async def late_answers(proxy: rig.Server, is_restarted: bool) -> bool:
    """300 orders become unclaimed, with 1.2 GiB of answers. After the restart, all are claimed at once."""
    async def leave_unclaimed(order: web.Message) -> bool:
        while (await web.call(proxy.port, order)).word(1) != "504":
            await asyncio.sleep(1)
        status = web.Message(f"GET /v2/order/{order.body.split(b':')[1][1:-2].decode()} HTTP/1.1", b"", order.headers)
        while b'"unclaimed"' not in (await web.call(proxy.port, status)).body:
            await asyncio.sleep(1)
        return True

    async def claim(order: web.Message) -> bool:
        while True:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                return (await web.insist(proxy.port, order)).body == late_answer(order)

    orders = [web.order(f"PO-{n}") for n in range(300)]
    return all(await asyncio.wait_for(asyncio.gather(*map(claim if is_restarted else leave_unclaimed, orders)), 300))


async def memory_limit(folder: Path) -> AsyncIterator[Row]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    yield await around_a_crash(folder, "a body of [1,1,...], 10 MiB", web.Server(create), millions_of_ones)
    yield await around_a_crash(folder, "16,000 slow clients", web.Server(create), slow_clients)
    yield await around_a_crash(folder, "300 late answers of 4 MiB", web.Server(answer_late), late_answers,
                               "--deadline", "2s", "--claim-window", "1h")
