"""For trytond-console: the least that a sale needs. Company 1 sells to party 2, in currency 1."""

from trytond.pool import Pool
from trytond.transaction import Transaction

model = Pool().get
(euro,) = model("currency.currency").create([{"name": "Euro", "code": "EUR", "symbol": "E"}])
seller, _ = model("party.party").create([{"name": "Seller"}, {"name": "Customer"}])
(company,) = model("company.company").create([{"party": seller.id, "currency": euro.id}])
admin = model("res.user").search([("login", "=", "admin")])
model("res.user").write(admin, {"companies": [("add", [company.id])], "company": company.id})
Transaction().commit()
