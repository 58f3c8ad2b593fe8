"""A legacy at /orders with the habits that its arguments name. Usage: habits.py PORT HABIT...

It starts with orders that are not the caller's. GET /state says whether they are still as they were, and shows the
other orders, every reference that was POSTed, and each DELETE that did not come right after a GET of the same URL had
shown an order.
"""

import copy
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

Order = dict[str, Any]
Answer = tuple[int, Any]

HABITS = set(sys.argv[2:])
ID = "ID" if "odata" in HABITS else "objectId" if "parse" in HABITS else "order_id" if "lines" in HABITS else "id"
MISSING: Answer = (404, {"error": "no such order"})
SEARCHES = {
    "query": ("orderRef", "(.*)"),
    "odata": ("$filter", "orderRef eq '((?:[^']|'')*)'"),
    "backslash": ("$filter", r"orderRef eq '((?:[^'\\]|\\.)*)'"),
    "parse": ("where", r'\{"orderRef":(".*")\}'),
    "postgrest": ("orderRef", r"eq\.(.*)"),
    "jsonapi": ("filter[orderRef]", "(.*)"),
}
LISTS = {"odata": "value", "parse": "results", "jsonapi": "data", "total": "data", "page-count": "data"}
COUNTS = {"total": "total_count", "page-count": "count"}
MISSES: dict[str, Answer] = {"miss-204": (204, None), "miss-empty": (200, {}), "miss-zero": (200, {"total": 0})}
PATTERNS = {"two-digits": r"\d\d", "six-digits": r"po-\d{6}", "zones": r"([A-Za-z0-9_-]{1,63}\.)+",
            "needs-slash": r".+/.+", "needs-dot": r"\..+"}

lock = threading.Lock()
references = [str(n) for n in range(10, 70)] if "crowded" in HABITS else ["REAL-1"]
references = references + [""] if "empty-reference" in HABITS else references
orders: list[Order] = [{ID: n, "orderRef": ref, "customerId": 1, "client": "a"} for n, ref in enumerate(references, 1)]
real_orders = copy.deepcopy(orders)
posted: list[str] = []
used_references: set[str] = set()
unseen_deletes: list[str] = []
last_sighting = ""
next_id = len(orders) + 1


def as_xml(name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"<{name}s>" + "".join(as_xml(name, item) for item in value) + f"</{name}s>"
    inner = "".join(as_xml(*member) for member in value.items()) if isinstance(value, dict) else escape(str(value))
    return f"<{name}>{inner}</{name}>"


def shown(order: Order) -> Order:
    if "jsonapi" in HABITS:
        return {"type": "orders", "id": str(order[ID]), "attributes": {"orderRef": order["orderRef"]}}
    return order


def listed(found: list[Order]) -> Answer:
    records = [shown(order) for order in found]
    if HABITS & set(MISSES):
        return (200, {"orders": records}) if found else MISSES[(HABITS & set(MISSES)).pop()]
    count = {COUNTS[habit]: len(found) for habit in HABITS & set(COUNTS)}
    for habit in HABITS & set(LISTS):
        return 200, {LISTS[habit]: records, **count}
    return 200, records


def matches(wanted: str, reference: str) -> bool:
    if "splits-commas" in HABITS:
        return reference in wanted.split(",")
    if "drops-pluses" in HABITS:
        return reference == wanted.replace("+", " ")
    return wanted in reference if "substring" in HABITS else wanted == reference


def search(query: dict[str, str], mine: list[Order]) -> list[Order]:
    for habit in HABITS & set(SEARCHES):
        name, pattern = SEARCHES[habit]
        if match := re.fullmatch(pattern, query[name]) if name in query else None:
            wanted = json.loads(match[1]) if habit == "parse" else match[1]
            wanted = wanted.replace("''", "'") if habit == "odata" else wanted
            wanted = re.sub(r"\\(.)", r"\1", wanted) if habit == "backslash" else wanted
            return [o for o in mine if matches(wanted, o["orderRef"]) and o.get("store") == query.get("store")]
        if habit == "backslash" and name in query:
            return []
    return mine


def at_path(path: str, mine: list[Order]) -> list[Order]:
    match = re.fullmatch(r"/orders\((.*)\)" if "odata" in HABITS else "/orders/([^/]*)", path)
    if not match or "postgrest" in HABITS:
        return []
    name = unquote(match[1]).split(".")[0] if "cuts-at-dots" in HABITS else unquote(match[1])
    name = str(int(float(name))) if "rounds" in HABITS and name.isdigit() else name
    name = name.lower().removesuffix(".") + "." if {"zones", "by-reference"} <= HABITS else name
    if "by-prefix" in HABITS:
        return [order for order in mine if order["orderRef"].startswith(name)]
    return [order for order in mine if str(order["orderRef" if "by-reference" in HABITS else ID]) == name]


def refusal(status: int, words: str) -> Answer:
    if "error-in-200" in HABITS:
        return 200, {"error": words}
    return 200 if "always-200" in HABITS else status, {"success": False, "error": words}


def forget(found: list[Order]) -> None:
    orders[:] = [order for order in orders if order not in found]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def mine(self) -> list[Order]:
        return [order for order in orders if "per-client" not in HABITS or order["client"] == self.headers["X-Api-Key"]]

    def reply(self, status: int, body: Any, location: str = "") -> None:
        kind, text = "application/json", "" if body is None else json.dumps(body, indent=1)
        if isinstance(body, str):
            kind, text = "text/html", body
        elif "xml" in HABITS and body is not None and self.path != "/state":
            kind, text = "application/xml", as_xml("order", body)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(text.encode())

    def refuses_key(self) -> bool:
        if "checks-key" in HABITS and self.headers["X-Api-Key"] not in ("a", "service"):
            self.reply(*refusal(401, "unknown key"))
            return True
        return False

    def fields(self) -> Order:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if "xml" in self.headers["Content-Type"]:
            return {child.tag: child.text or "" for child in ElementTree.fromstring(text)}
        if "form" in self.headers["Content-Type"]:
            return {name.removeprefix("order[").removesuffix("]"): value for name, value in parse_qsl(text)}
        return dict(json.loads(text))

    def create(self, fields: Order) -> Order | Answer:
        global next_id
        reference = str(fields["orderRef"])
        posted.append(reference)
        if any(not re.fullmatch(PATTERNS[habit], reference) for habit in HABITS & set(PATTERNS)):
            return refusal(400, "malformed reference")
        if not str(fields.get("quantity", 1)).isdigit():
            if "saves-invalid" not in HABITS:
                return refusal(400, "quantity must be a number")
            fields["payment"] = {"error": "no card"}
        if "lines" in HABITS:
            fields["lines"] = [{"id": len(posted)}]
        reference = reference[:30] if "stores-30" in HABITS else reference
        reference = reference.lower() if HABITS & {"lower-case", "zones"} else reference
        twins = [o for o in self.mine() if o["orderRef"] == reference and o.get("store") == fields.get("store")]
        twins = [order for order in twins if order.get("status") != "cancelled"]
        if "racy" in HABITS:
            lock.release()
            time.sleep(0.3)
            lock.acquire()
        if twins and "overwrites" in HABITS:
            twins[0]["revision"] = "2-b"
            return twins[0]
        if (twins or reference in used_references) and "duplicates" not in HABITS:
            return refusal(409, "Already Exists")
        if "reuses-ids" in HABITS:
            next_id = max(order[ID] for order in orders) + 1
        order = {ID: next_id, **fields, "orderRef": reference, "customerId": 1, "client": self.headers["X-Api-Key"]}
        order["revision"] = "1-a"
        next_id += 1
        orders.append(order)
        if "keeps-references" in HABITS:
            used_references.add(reference)
        return order

    def do_POST(self) -> None:
        if self.path.endswith("/cancel"):
            with lock:
                found = at_path(self.path.removesuffix("/cancel"), self.mine())
                forget(found)
            return self.reply(*((204, None) if found else MISSING))
        fields = self.fields()
        if self.refuses_key():
            return None
        with lock:
            if fields.get("method") == "find":
                return self.reply(*listed([order for order in orders if order["orderRef"] == fields["text"]]))
            order = self.create(fields)
        if "hangs" in HABITS and len(posted) > 2:
            time.sleep(600)
        if "queues" in HABITS:
            self.reply(202, {})
        elif isinstance(order, tuple):
            self.reply(*order)
        elif "echoes-title" in HABITS:
            self.reply(201, {"title": order["title"]})
        elif "postgrest" in HABITS:
            self.reply(201, None, f"/orders?id=eq.{order[ID]}")
        elif "location" in HABITS:
            self.reply(201, None, f"/orders/{order[ID]}")
        elif "parse" in HABITS:
            self.reply(201, {"requestId": time.time_ns(), ID: order[ID]})
        elif "result-list" in HABITS:
            self.reply(200, {"result": [order[ID]]})
        elif "always-200" in HABITS:
            self.reply(200, {"success": True, "order": {ID: order[ID]}})
        elif "error-in-200" in HABITS:
            self.reply(200, {"saved": 1})
        else:
            self.reply(201, {"data": shown(order)} if "jsonapi" in HABITS else order)

    do_PUT = do_POST

    def find(self) -> tuple[Answer, list[Order]]:
        url = urlsplit(self.path)
        if "refuses-slashes" in HABITS and "%2F" in url.path:
            return (404, "<h1>Not Found</h1>"), []
        if "refuses-dashes" in HABITS and re.search("[^A-Za-z0-9/]", url.path):
            return (404, "<h1>Not Found</h1>"), []
        if "zones" in HABITS:
            name = dict(parse_qsl(url.query)).get("orderRef") or unquote(url.path[8:]).removesuffix(".") + "."
            if name != "." and not re.fullmatch(PATTERNS["zones"], name):
                return (422, {"error": "not canonical"}), []
        if url.path == "/orders" or "lists-everywhere" in HABITS:
            found = search(dict(parse_qsl(url.query)), self.mine())
            if not found and "miss-500" in HABITS:
                return (500, {"error": "nothing matches"}), []
            return listed(found), found
        found = at_path(url.path, self.mine())
        return (200, shown(found[0])) if found else MISSING, found

    def do_GET(self) -> None:
        global last_sighting
        if self.path == "/state":
            others = [order for order in orders[len(real_orders):] if order.get("status") != "cancelled"]
            return self.reply(200, {"intact": orders[:len(real_orders)] == real_orders, "posted": posted,
                                    "left": [order["orderRef"] for order in others], "unseen": unseen_deletes})
        if self.refuses_key():
            return None
        with lock:
            answer, found = self.find()
            last_sighting = self.path if found else ""
            forget([order for order in found if "is-doomed" in order])
        if "no-list" in HABITS and urlsplit(self.path).path == "/orders":
            answer = 405, {"error": "no list"}
        if any("payment" in order for order in found):
            answer = 503, {"error": "try later"}
        self.reply(*answer)

    def do_DELETE(self) -> None:
        if self.refuses_key():
            return None
        with lock:
            if self.path != last_sighting:
                unseen_deletes.append(self.path)
            answer, found = self.find()
            if "cannot-delete" in HABITS:
                return self.reply(405, {"error": "orders are for good"})
            if "revisions" in HABITS and found and not self.path.endswith("?rev=" + found[0]["revision"]):
                return self.reply(409, {"error": "stale revision"})
            if "soft-delete" in HABITS:
                for order in found:
                    order.update(updated=time.time_ns(), status="cancelled")
            elif "slow-delete" in HABITS:
                # The order goes once a GET has shown it, so that no stall can hide the delay.
                for order in found:
                    order["is-doomed"] = True
            elif "pretends-to-delete" not in HABITS:
                forget(found)
        self.reply(*((202 if "delete-202" in HABITS else 204, None) if found else answer))


ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
