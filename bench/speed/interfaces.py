"""The other ways in which users place orders, each by turns with the plain way, on 64 connections."""

import base64
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import batches
import rig
from figures import ROUNDS, SECONDS, Row

CONNECTIONS = 64  # As many as `submit` has by default.
SUBMITTED = 20_000


def openssl(folder: Path, *words: str, given: bytes = b"") -> bytes:
    return subprocess.run(["openssl", *words], cwd=folder, input=given, capture_output=True, check=True).stdout


def encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def make_keys(folder: Path) -> str:
    """Writes a certificate with its key and a key set, and returns a token that fits the key set."""
    openssl(folder, "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
            "/CN=bench", "-keyout", "tls.pem", "-out", "cert.pem")
    openssl(folder, "genrsa", "-out", "key.pem", "2048")
    modulus = openssl(folder, "rsa", "-in", "key.pem", "-noout", "-modulus").decode().strip().partition("=")[2]
    key = {"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": encoded(bytes.fromhex(modulus))}
    (folder / "keys.json").write_text(json.dumps({"keys": [key]}))
    parts = ({"alg": "RS256"}, {"sub": "bench", "exp": int(time.time()) + 3600})
    signed = ".".join(encoded(json.dumps(part).encode()) for part in parts)
    return f"{signed}.{encoded(openssl(folder, 'dgst', '-sha256', '-sign', 'key.pem', given=signed.encode()))}"


def through_queue(ledger: Path, proxy: rig.Server) -> float:
    """From the first order that is handed over until the last is placed."""
    began = time.monotonic()
    orders = rig.load(proxy, SECONDS, CONNECTIONS, orders=rig.Orders(headers=["Prefer: respond-async"])).orders
    while batches.count(ledger, "SELECT count(*) FROM backlogs"):
        if time.monotonic() > began + 120:
            raise RuntimeError("the queue did not empty")
        time.sleep(0.05)
    return orders / (time.monotonic() - began)


def by_submit(folder: Path, proxy: rig.Server) -> float:
    (folder / "results.jsonl").unlink(missing_ok=True)
    client = batches.submit(folder, proxy, SUBMITTED)
    began = time.monotonic()
    if client.process.wait() != 0:
        raise RuntimeError("submit failed")
    return SUBMITTED / (time.monotonic() - began)


def interfaces(folder: Path) -> Iterator[Row]:
    token = make_keys(folder)
    large = rig.Orders(padding=100_000)
    ways: dict[str, tuple[list[str], rig.Orders]] = {
        "plain": ([], rig.Orders()),
        "over TLS": (["--tls-cert", "cert.pem", "--tls-key", "tls.pem"], rig.Orders(scheme="https")),
        "with a JWT": (["--jwt-keys", "keys.json", "--jwt-issuer", "none", "--jwt-audience", "none"],
                       rig.Orders(headers=[f"Authorization: Bearer {token}"])),
        "of 100 KB": ([], large),
    }
    rates: defaultdict[str, list[float]] = defaultdict(list)
    with rig.nginx(folder) as legacy, rig.nginx(folder, legacy.port) as plain:
        for round_ in range(ROUNDS):
            for name, (flags, orders) in ways.items():
                with rig.proxy(folder, legacy, f"{name}-{round_}.db", *flags) as proxy:
                    rates[name].append(rig.load(proxy, SECONDS, CONNECTIONS, orders=orders).rate)
            rates["nginx"].append(rig.load(plain, SECONDS, CONNECTIONS, orders=large).rate)
            with rig.proxy(folder, legacy, f"queue-{round_}.db") as proxy:
                rates["through the queue"].append(through_queue(folder / f"queue-{round_}.db", proxy))
            with rig.proxy(folder, legacy, f"submit-{round_}.db") as proxy:
                rates["by submit"].append(by_submit(folder, proxy))
    rate = {name: median(rounds) for name, rounds in rates.items()}
    of_nginx = rate.pop("nginx")
    for name, one in rate.items():
        yield Row(f"new orders, {name}", f"{one:,.0f}/s, {one / rate['plain']:.2f} of plain")
    yield Row("nginx, with orders of 100 KB", f"{of_nginx:,.0f}/s")
