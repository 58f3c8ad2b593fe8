"""Just enough HTTP/1.1 on asyncio for a legacy that is scripted, and for consumers that are counted."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field

import rig


@dataclass
class Message:
    line: str
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)  # With names in lower case.

    def word(self, number: int) -> str:
        return self.line.split()[number]

    def wire(self) -> bytes:
        headers = {"content-type": "application/json", **self.headers, "content-length": str(len(self.body))}
        lines = [self.line, *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + self.body


def response(status: int, body: bytes = b"{}", headers: Mapping[str, str] = {}) -> Message:
    return Message(f"HTTP/1.1 {status} Status", body, dict(headers))


def order(reference: str, key: str = "bench") -> Message:
    return Message("POST /v2/order HTTP/1.1", b'{"orderRef":"%s"}' % reference.encode(),
                   {"host": "bench", "x-api-key": key})


async def read_head(reader: asyncio.StreamReader) -> Message:
    line, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    return Message(line, b"", {name.lower(): value for name, value in (one.split(": ", 1) for one in fields)})


async def read(reader: asyncio.StreamReader) -> Message:
    message = await read_head(reader)
    message.body = await reader.readexactly(int(message.headers.get("content-length", 0)))
    return message


async def call(port: int, request: Message) -> Message:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        writer.write(request.wire())
        return await read(reader)


async def insist(port: int, request: Message) -> Message:
    """A consumer that repeats its request for as long as Retry-After tells it to."""
    while "retry-after" in (answer := await call(port, request)).headers:
        await asyncio.sleep(int(answer.headers["retry-after"]))
    return answer


class Server:
    """It can go down, with every connection that it has, and come up again on the same port."""

    def __init__(self, handle: Callable[[Message], Awaitable[Message]]) -> None:
        self.port = rig.free_port()
        self.handle = handle
        self.clients: set[asyncio.StreamWriter] = set()

    async def come_up(self) -> None:
        self.listener = await asyncio.start_server(self.serve, "127.0.0.1", self.port, backlog=1024)

    def go_down(self) -> None:
        self.listener.close()
        for client in self.clients:
            client.transport.abort()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.clients.add(writer)
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                writer.write((await self.handle(await read(reader))).wire())
                await writer.drain()
        self.clients.remove(writer)


async def until(condition: Callable[[], object], seconds: float) -> bool:
    """Whether it came true in that time."""
    for _ in range(int(seconds * 20)):
        if condition():
            break
        await asyncio.sleep(0.05)
    return bool(condition())
