"""The recipes of docs/recipes.md, and what it takes to try each on its product."""

import re
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PAGE = CHECKOUT / "docs/recipes.md"
CONTENT_TYPES = {"json": "application/json", "xml": "text/xml", "text": "application/x-www-form-urlencoded"}


def code_blocks(heading: str) -> dict[str, str]:
    """The code blocks under a heading of the page, by their language."""
    section = re.split(r"\n##+ ", PAGE.read_text().split(f"\n### {heading}\n")[1])[0]
    return dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))


@dataclass(frozen=True)
class Recipe:
    heading: str
    product: str  # As tests/products/start and scripts/packages.txt call it.
    table: str
    column: str  # The column that holds the reference.
    header: str = ""  # What a consumer sends, beside the lines of the recipe's login command.
    sessions: str = ""  # The table that is emptied in the middle of the batch, so that everybody must log in again.
    init: tuple[str, ...] = ()  # If given, `init` writes the settings from these flags.
    has_first_night: bool = False


REDMINE = ("redmine", "issues", "subject", "X-Redmine-API-Key: practice")
NAMED = "X-Consumer: acme"
RECIPES = {
    "tryton": Recipe("Tryton", "tryton", "sale_sale", "reference", NAMED, sessions="ir_session"),
    "redmine-json": Recipe("Redmine with JSON", *REDMINE),
    "redmine-xml": Recipe("Redmine with XML", *REDMINE),
    "redmine-init": Recipe(
        "Redmine with JSON",
        *REDMINE,
        init=("--legacy-url", "https://erp.example/issues.json", "--reference", "/issue/subject"),
    ),
    "soap": Recipe("SOAP", "spyne", "orders", "reference"),
    "rails": Recipe("A Rails scaffold", "rails", "orders", "ref"),
    "oauth": Recipe(
        "OAuth client credentials", "oauth", "shop_order", "orderRef", NAMED, sessions="oauth2_provider_accesstoken"
    ),
    "first-night": Recipe("SOAP", "spyne", "orders", "reference", has_first_night=True),
}
