"""One recipe on its product: `check`, a batch with faults, and a count in the product's own database."""

import json
import signal
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from recipes import CHECKOUT, CONTENT_TYPES, Recipe, code_blocks
from rig import Failure, Rig, call, eventually, expect

ORDERS = 200
SETTLE = 10
TIMES = ("--deadline", "3s", "--settle", f"{SETTLE}s")
# Of all calls, 5% are slow before or after their effect, lose their answer, or never arrive.
FAULTS = {"late": 0.01, "delayed": 0.01, "lost": 0.015, "dropped": 0.015}
SLOW_MS = 4000


class Trial:
    def __init__(self, recipe: Recipe, rig: Rig, seed: int) -> None:
        self.recipe, self.rig, self.seed = recipe, rig, seed
        self.shim_port, self.port, self.admin_port = rig.free_port(), rig.free_port(), rig.free_port()
        self.blocks = code_blocks(recipe.heading)
        self.language = next(language for language in CONTENT_TYPES if language in self.blocks)
        self.headers: dict[str, str] = {}
        self.login_lock = threading.Lock()

    def run(self) -> str:
        self.start_product()
        self.check_settings()
        if self.recipe.has_first_night:
            self.watch_a_night()
        else:
            self.start_proxy()
        return self.judge(self.place_batch())

    def write(self, name: str, text: str) -> None:
        """Only the legacy's address and the login command's folder differ from the page."""
        (self.rig.folder / name).write_text(self.localised(text))

    def localised(self, text: str) -> str:
        text = text.replace("https://erp.example", f"http://127.0.0.1:{self.shim_port}")
        return text.replace("/etc/order-proxy", ".")

    def sql(self, statement: str) -> list[str]:
        with closing(sqlite3.connect(self.rig.folder / "product/product.sqlite", timeout=60)) as database, database:
            return [row[0] for row in database.execute(statement)]

    def saved(self) -> list[str]:
        return self.sql(f"SELECT {self.recipe.column} FROM {self.recipe.table}")

    def unsettled(self) -> list[dict[str, str]]:
        listed = self.rig.output_of("order-proxy", "ledger", "list", "--state", "unsettled", "--format", "jsonl")
        return [json.loads(line) for line in listed.splitlines()]

    def start_product(self) -> None:
        port = self.rig.free_port()
        start, shim = str(CHECKOUT / "tests/products/start"), str(CHECKOUT / "tests/frameworks/shim.mjs")
        self.rig.serve("product", port, "/robots.txt", start, self.recipe.product, str(port), "product")
        self.rig.serve("shim", self.shim_port, "/shim", "node", shim, str(self.shim_port), str(port))
        if "sh" in self.blocks:
            self.write("log-in", self.blocks["sh"])
            (self.rig.folder / "log-in").chmod(0o700)
        self.log_in(self.headers)

    def log_in(self, refused: dict[str, str]) -> None:
        """Consumers share a session of their own, which the first to be refused renews."""
        with self.login_lock:
            if self.headers is not refused:
                return
            lines = [f"Content-Type: {CONTENT_TYPES[self.language]}", *self.recipe.header.splitlines()]
            if "sh" in self.blocks:
                logins = (self.rig.run("./log-in") for _ in range(10))
                lines += next(login for login in logins if login.returncode == 0).stdout.splitlines()
            self.write("headers", "\n".join(lines))
            self.headers = {name: value for name, _, value in (line.partition(": ") for line in lines)}

    def check_settings(self) -> None:
        self.write("sample", self.blocks[self.language])
        probing = ("--yes", "--sample", "sample", "--header", "@headers")
        settings = self.blocks["toml"]
        if self.recipe.init:
            settings = self.rig.output_of("order-proxy", "init", *map(self.localised, self.recipe.init), *probing)
        self.write("order-proxy.toml", settings)
        self.write("check.log", self.rig.output_of("order-proxy", "check", "--config", "order-proxy.toml", *probing))
        expect(not self.saved(), f"test orders are left: {self.saved()}")

    def start_proxy(self) -> None:
        addresses = ("--listen", f"127.0.0.1:{self.port}", "--admin-listen", f"127.0.0.1:{self.admin_port}")
        serve = ("order-proxy", "serve", "--config", "order-proxy.toml", "--max-in-flight", "6")
        self.proxy = self.rig.serve("proxy", self.port, "/readyz", *serve, *TIMES, *addresses)
        call(self.shim_port, "PUT", "/shim", json.dumps(FAULTS | {"delayMs": SLOW_MS, "seed": self.seed}))

    def ask(self, method: str, target: str, body: str = "") -> tuple[int, str]:
        headers = self.headers
        status, text = call(self.port, method, target, body, headers)
        if status == 401:
            self.log_in(headers)
        return status, text

    def place(self, reference: str) -> tuple[int, str]:
        return self.ask("POST", "/v2/order", self.blocks[self.language].strip().replace("PO-1", reference))

    def consume(self, number: int) -> str | None:
        """Returns the reference if the consumer was told that its order exists. One consumer in five never repeats."""
        reference = f"PO-{number}"
        if number == ORDERS // 2 and self.recipe.sessions:
            self.sql(f"DELETE FROM {self.recipe.sessions}")
        if number % 5 == 0:
            return reference if self.place(reference)[0] in (200, 201) else None
        persist(reference, lambda: self.place(reference), (200, 201))
        return reference

    def cancel(self, reference: str) -> None:
        persist(reference, lambda: self.ask("DELETE", f"/v2/order/{reference}"), (204,))

    def place_batch(self) -> set[str]:
        with ThreadPoolExecutor(12) as consumers:
            told = [reference for reference in consumers.map(self.consume, range(ORDERS)) if reference]
            cancelled = told[::20]
            list(consumers.map(self.cancel, cancelled))
        return set(told) - set(cancelled)

    def watch_a_night(self) -> None:
        """Sends each order once under the first night's settings, and then does what the page says of the morning."""
        night = code_blocks("A first night that deletes nothing")
        settings = (self.rig.folder / "order-proxy.toml").read_text()
        self.write("order-proxy.toml", night["toml"] + settings)
        self.sql(f"CREATE TABLE deleted AS SELECT {self.recipe.column} FROM {self.recipe.table}")
        self.sql(
            f"CREATE TRIGGER watch AFTER DELETE ON {self.recipe.table} "
            f"BEGIN INSERT INTO deleted VALUES (old.{self.recipe.column}); END"
        )
        self.start_proxy()
        with ThreadPoolExecutor(12) as consumers:
            list(consumers.map(self.place, (f"PO-{number}" for number in range(ORDERS))))
        time.sleep(2 * SETTLE)
        waiting = Counter(order.get("trouble") or order["state"] for order in self.unsettled())
        expect(waiting["held"] and set(waiting) <= {"held", "unclaimed"}, f"after the night: {waiting}")
        expect(not self.sql("SELECT * FROM deleted"), "an order was deleted in the night")

        self.write("order-proxy.toml", settings)
        self.proxy.send_signal(signal.SIGHUP)
        self.rig.output_of("sh", "-ec", night["sh"])

    def judge(self, told: set[str]) -> str:
        eventually(lambda: all(order["state"] == "stuck" for order in self.unsettled()), 12 * SETTLE)
        time.sleep(2 * SETTLE + 1)  # By then the proxy has checked again, which may make an order stuck.
        saved = Counter(self.saved())
        wrongs = {
            "ghosts": set(saved) - told,
            "lost": told - set(saved),
            "duplicates": {reference for reference, count in saved.items() if count > 1},
            "stuck or unsettled": {order["reference"] for order in self.unsettled()},
        }
        expect(not any(wrongs.values()), "; ".join(f"{kind}: {sorted(found)}" for kind, found in wrongs.items()))

        fates: Counter[str] = Counter()
        for kind, count in json.loads(call(self.shim_port, "GET", "/shim")[1]).items():
            fates[kind.split()[1]] += count
        expect(fates["lost"] and fates["dropped"] and fates["late"] + fates["delayed"], f"too few faults: {fates}")
        return f"{len(told)} orders, each there once; calls: " + ", ".join(f"{n} {f}" for f, n in fates.most_common())


def persist(reference: str, ask: Callable[[], tuple[int, str]], successes: tuple[int, ...]) -> None:
    """A consumer's loop. It also repeats after a 401, when it has logged in again."""

    def is_done() -> bool:
        status, text = ask()
        if status not in (*successes, 0, 202, 401, 429) and status < 500:
            raise Failure(f"{reference} got {status}: {text}")
        return status in successes

    expect(eventually(is_done, 18 * SETTLE), f"{reference} got no final answer")
