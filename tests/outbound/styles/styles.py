"""One order book behind three styles of API: JSON-RPC at /rpc, SOAP at /soap, and documents below /docs.

Usage: styles.py PORT
No field is unique. The first order whose number ends in FAILS is saved, and then answered with a 500.
GET /state shows the book. POST /lock and /unlock decide whether a JSON-RPC search reports an error.
"""

import itertools
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

Row = dict[str, Any]
ENVELOPE = '<s:Envelope xmlns:s="urn:soap" xmlns:o="urn:shop"><s:Body>{}</s:Body></s:Envelope>'

rows: dict[int, Row] = {}
ids = itertools.count(1)
failed: set[str] = set()
switches: set[str] = set()


def save(fields: Row) -> Row | None:
    """Returns nothing if the answer is to be a failure."""
    number = next(ids)
    rows[number] = fields | {"id": number, "rev": f'{number}&"b'}
    if fields["number"].endswith("FAILS") and fields["number"] not in failed:
        failed.add(fields["number"])
        return None
    return rows[number]


def find(fields: Row) -> list[Row]:
    return [row for row in rows.values() if fields.items() <= row.items()]


def remove(fields: Row) -> bool:
    found = find(fields)
    for row in found:
        del rows[row["id"]]
    return bool(found)


def rpc(request: Row) -> tuple[int, Row]:
    method, params = request["method"], request["params"]
    if method == "create":
        row = save(params)
        return (200, {"result": row["id"]}) if row else (500, {})
    if method == "search":
        return 200, {"result": [], "error": "locked"} if "locked" in switches else {"result": find(params)}
    return 200, {"result": True} if remove(params) else {"error": "no such record"}


def soap(action: str, request: bytes) -> tuple[int, str]:
    """Like many servers, it goes by the SOAPAction and not by the element."""
    fields: Row = {field.tag.rpartition("}")[2]: field.text for field in ElementTree.fromstring(request)[0][0]}
    if action == "Find":
        shown = '<o:order id="{}"><o:number>{}</o:number></o:order>'
        found = (shown.format(row["id"], escape(row["number"])) for row in find(fields))
        return 200, f"<o:Found>{''.join(found)}</o:Found>"
    if action == "Cancel":
        remove({"id": int(fields["id"])})
        return 200, "<o:Cancelled/>"
    row = save(fields)
    return (200, f"<o:Created><o:id>{row['id']}</o:id></o:Created>") if row else (500, "<s:Fault/>")


def document(method: str, target: str, body: bytes) -> tuple[int, Row]:
    url = urlsplit(target)
    name = {"number": unquote(url.path.rpartition("/")[2])}
    if method == "PUT":
        remove(name)
        row = save(json.loads(body) | name)
        return (201, row) if row else (500, {})
    if not find(name):
        return 404, {}
    if method == "GET":
        return 200, find(name)[0]
    return (200, {}) if remove(name | {"rev": parse_qs(url.query)["rev"][0]}) else (409, {})


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = 200
        content: Row | str = {"orders": [f"{row['id']} {row.get('store', '')}{row['number']}" for row in rows.values()]}
        if self.path == "/rpc":
            status, content = rpc(json.loads(body))
        elif self.path == "/soap":
            status, content = soap(self.headers["SOAPAction"], body)
        elif self.path.startswith("/docs/"):
            status, content = document(self.command, self.path, body)
        elif self.path == "/lock":
            switches.add("locked")
        elif self.path == "/unlock":
            switches.clear()
        data = (ENVELOPE.format(content) if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/xml" if isinstance(content, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = answer


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
