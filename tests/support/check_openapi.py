"""Holds an OpenAPI 3.0 file against the standard, its own examples and real exchanges.

usage: check_openapi.py FILE [--complete] < EXCHANGES

Each line of input is {"method", "target", "status", "headers", "body"}. With --complete, every response
in the file must be met by one. An object may have no member that its schema does not name.
"""

import json
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft4Validator

STANDARD = Path("/usr/share/openapi-specification/schemas/v3.0/schema.yaml")
METHODS = ("get", "put", "post", "delete", "patch", "head", "options")

Node = dict[str, Any]


def resolved(node: Any, root: Node) -> Any:
    """Replaces each $ref, in place, by what it points at. Shared parts thus stay one object."""
    if isinstance(node, dict) and "$ref" in node:
        target: Any = root
        for step in node["$ref"].split("/")[1:]:
            target = target[step]
        return resolved(target, root)
    if isinstance(node, (dict, list)):
        for key in node if isinstance(node, dict) else range(len(node)):
            node[key] = resolved(node[key], root)
    return node


def strict(schema: Any) -> Any:
    """OpenAPI's dialect as JSON Schema, with objects closed."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    parts = schema.get("allOf", [])
    if parts and all(part.get("type") == "object" for part in parts):
        # Closed one by one, the parts would refuse each other's members.
        schema = {
            "type": "object",
            "required": [name for part in parts for name in part.get("required", [])],
            "properties": {name: member for part in parts for name, member in part["properties"].items()},
        }
    result = {key: strict(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        result.setdefault("additionalProperties", False)
    if schema.get("nullable") is True:
        result["type"] = [schema["type"], "null"]
    return result


def violations(value: Any, schema: Node) -> Iterator[str]:
    for error in Draft4Validator(schema).iter_errors(value):
        yield f"/{'/'.join(map(str, error.absolute_path))}: {error.message[:300]}"


def responses(api: Node) -> Iterator[tuple[str, Node]]:
    for path, item in api["paths"].items():
        for method in METHODS:
            for status, response in item.get(method, {}).get("responses", {}).items():
                yield f"{method.upper()} {path} {status}", response


def bad_examples(response: Node) -> Iterator[str]:
    for media in response.get("content", {}).values():
        examples = [example["value"] for example in media.get("examples", {}).values()]
        for example in examples + ([media["example"]] if "example" in media else []):
            yield from violations(example, strict(media.get("schema", {})))


def documented(api: Node, exchange: Node) -> Node | None:
    """The exact status comes first, unless only the range has the answer's media type."""
    path = exchange["target"].split("?")[0]
    templates = [t for t in api["paths"] if re.fullmatch(re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(t)), path)]
    if not templates:
        return None
    item = api["paths"][min(templates, key=lambda template: template.count("{"))]
    status = str(exchange["status"])
    # OpenAPI has no place for a method that is refused, so any operation of the path may describe that.
    methods = METHODS if status == "405" else [exchange["method"].lower()]
    found = [
        item[method]["responses"][key]
        for method in methods
        for key in (status, status[0] + "XX")
        if key in item.get(method, {}).get("responses", {})
    ]
    return next((response for response in found if media_of(response, exchange) is not None), None)


def media_of(response: Node, exchange: Node) -> Node | None:
    if "content" not in response:
        return None if exchange["body"] else {}
    kind = exchange["headers"].get("content-type", "").split(";")[0].strip()
    # A problem is always the service's own, so a wildcard does not cover it.
    if kind == "application/problem+json":
        return response["content"].get(kind)
    return next((media for pattern, media in response["content"].items() if fnmatch(kind, pattern)), None)


def mismatches(response: Node, exchange: Node) -> Iterator[str]:
    for name, header in response.get("headers", {}).items():
        value = exchange["headers"].get(name.lower())
        if value is not None:
            is_number = header["schema"].get("type") == "integer" and value.isdigit()
            yield from (f"{name}{v}" for v in violations(int(value) if is_number else value, header["schema"]))
        elif header.get("required"):
            yield f"no {name} header"
    schema = (media_of(response, exchange) or {}).get("schema")
    if schema is not None:
        is_json = "json" in exchange["headers"]["content-type"]
        yield from violations(json.loads(exchange["body"]) if is_json else exchange["body"], strict(schema))


def faults(text: str, exchanges: list[Node], complete: bool) -> Iterator[str]:
    api = yaml.safe_load(text)
    yield from violations(api, yaml.safe_load(STANDARD.read_text()))
    api = resolved(api, api)
    unmet = {id(response): (name, response) for name, response in responses(api)}
    for name, response in unmet.values():
        yield from (f"an example of {name}: {fault}" for fault in bad_examples(response))
    for exchange in exchanges:
        exchange["headers"] = {name.lower(): value for name, value in exchange["headers"].items()}
        name = f"{exchange['method']} {exchange['target']} {exchange['status']}"
        response = documented(api, exchange)
        if response is None:
            yield f"{name} is not documented, as {exchange['headers'].get('content-type')}"
            continue
        unmet.pop(id(response), None)
        yield from (f"{name}: {fault}" for fault in mismatches(response, exchange))
    if complete:
        yield from (f"{name} was never seen" for name, _ in unmet.values())


if __name__ == "__main__":
    lines = [json.loads(line) for line in sys.stdin]
    sys.exit("\n".join(faults(Path(sys.argv[1]).read_text(), lines, "--complete" in sys.argv)) or None)
