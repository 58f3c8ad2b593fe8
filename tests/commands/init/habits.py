"""A legacy at /orders with the habits that its arguments name. Usage: habits.py PORT HABIT...

It starts with one order that is not the caller's, REAL-1. GET /state shows its orders, and each DELETE that did
not come right after a GET of the same URL had shown an order.
"""

import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Order = dict[str, Any]
Answer = tuple[int, Any]

HABITS = set(sys.argv[2:])
ID = "ID" if "odata" in HABITS else "objectId" if "parse" in HABITS else "id"
MISSING: Answer = (404, {"error": "no such order"})
SEARCHES = {
    "query": ("orderRef", "(.*)"),
    "odata": ("$filter", "orderRef eq '((?:[^']|'')*)'"),
    "parse": ("where", r'\{"orderRef":(".*")\}'),
    "postgrest": ("orderRef", r"eq\.(.*)"),
    "jsonapi": ("filter[orderRef]", "(.*)"),
}

lock = threading.Lock()
orders: list[Order] = [{ID: 1, "orderRef": "REAL-1", "customerId": 1, "client": "a"}]
used_references: set[str] = set()
unseen_deletes: list[str] = []
last_sighting = ""
next_id = 2


def shown(order: Order) -> Order:
    if "jsonapi" in HABITS:
        return {"type": "orders", "id": str(order[ID]), "attributes": {"orderRef": order["orderRef"]}}
    return order


def listed(found: list[Order]) -> Any:
    records = [shown(order) for order in found]
    for habit, member in (("odata", "value"), ("parse", "results"), ("jsonapi", "data")):
        if habit in HABITS:
            return {member: records}
    return records


def search(query: dict[str, str], mine: list[Order]) -> list[Order]:
    for habit in HABITS & set(SEARCHES):
        name, pattern = SEARCHES[habit]
        if match := re.fullmatch(pattern, query.get(name, "")) if name in query else None:
            wanted = json.loads(match[1]) if habit == "parse" else match[1]
            wanted = wanted.replace("''", "'") if habit == "odata" else wanted
            if "substring" in HABITS:
                return [order for order in mine if wanted in order["orderRef"]]
            return [order for order in mine if order["orderRef"] == wanted]
    return mine


def at_path(path: str, mine: list[Order]) -> list[Order]:
    match = re.fullmatch(r"/orders\((.*)\)" if "odata" in HABITS else "/orders/([^/]*)", path)
    if not match or "postgrest" in HABITS:
        return []
    name = unquote(match[1]).split(".")[0] if "cuts-at-dots" in HABITS else unquote(match[1])
    return [order for order in mine if str(order["orderRef" if "by-reference" in HABITS else ID]) == name]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def mine(self) -> list[Order]:
        return [order for order in orders if "per-client" not in HABITS or order["client"] == self.headers["X-Api-Key"]]

    def reply(self, status: int, body: Any, location: str = "") -> None:
        text = b"" if body is None else body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(text)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(text)

    def do_POST(self) -> None:
        global next_id
        reference = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["orderRef"]
        reference = reference[:30] if "stores-30" in HABITS else reference
        with lock:
            exists = any(order["orderRef"] == reference for order in self.mine()) or reference in used_references
            if "racy" in HABITS:
                lock.release()
                time.sleep(0.3)
                lock.acquire()
            if exists and "duplicates" not in HABITS:
                refusal = {"success": False, "error": "Already Exists"}
                return self.reply(200 if "always-200" in HABITS else 409, refusal)
            if "reuses-ids" in HABITS:
                next_id = max(order[ID] for order in orders) + 1
            order = {ID: next_id, "orderRef": reference, "customerId": 1, "client": self.headers["X-Api-Key"]}
            next_id += 1
            orders.append(order)
            if "keeps-references" in HABITS:
                used_references.add(reference)
        if "postgrest" in HABITS:
            self.reply(201, None, f"/orders?id=eq.{order[ID]}")
        elif "location" in HABITS:
            self.reply(201, None, f"/orders/{order[ID]}")
        elif "parse" in HABITS:
            self.reply(201, {"requestId": time.time_ns(), ID: order[ID]})
        elif "always-200" in HABITS:
            self.reply(200, {"success": True, "order": {ID: order[ID]}})
        else:
            self.reply(201, {"data": shown(order)} if "jsonapi" in HABITS else order)

    def find(self) -> tuple[Answer, list[Order]]:
        url = urlsplit(self.path)
        if "refuses-slashes" in HABITS and "%2F" in url.path:
            return (404, "<h1>Not Found</h1>"), []
        if url.path == "/orders" or "lists-everywhere" in HABITS:
            found = search(dict(parse_qsl(url.query)), self.mine())
            return (200, listed(found)), found
        found = at_path(url.path, self.mine())
        return (200, shown(found[0])) if found else MISSING, found

    def do_GET(self) -> None:
        global last_sighting
        if self.path == "/state":
            return self.reply(200, {"orders": [order["orderRef"] for order in orders], "unseen": unseen_deletes})
        with lock:
            answer, found = self.find()
            last_sighting = self.path if found else ""
        self.reply(*answer)

    def do_DELETE(self) -> None:
        with lock:
            if self.path != last_sighting:
                unseen_deletes.append(self.path)
            if "cannot-delete" in HABITS:
                return self.reply(405, {"error": "orders are for good"})
            answer, found = self.find()
            if "pretends-to-delete" not in HABITS:
                orders[:] = [order for order in orders if order not in found]
        self.reply(*((204, None) if found else answer))


ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
