"""What it costs to read XML in place of JSON."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import rig
from figures import ROUNDS, SECONDS, Row, rate_row

AS_XML = ["--format", "xml", "--legacy-id", "/order/id"]


def xml(folder: Path) -> Iterator[Row]:
    """Orders and answers of the same content in both formats, by turns; the median of three rounds."""
    as_json, as_xml = [], []
    with rig.nginx(folder) as json_legacy, rig.nginx(folder, is_xml=True) as xml_legacy:
        for round_ in range(ROUNDS):
            with rig.proxy(folder, json_legacy, f"json-{round_}.db") as proxy:
                as_json.append(rig.load(proxy, SECONDS).rate)
            with rig.proxy(folder, xml_legacy, f"xml-{round_}.db", *AS_XML, reference="/order/orderRef") as proxy:
                as_xml.append(rig.load(proxy, SECONDS, orders=rig.Orders(format="xml")).rate)
    yield rate_row("new orders in XML", median(as_xml), median(as_json), "JSON", (2, 3))
