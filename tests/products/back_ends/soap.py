"""A SOAP 1.1 service on Spyne and SQLite. As is usual for SOAP, every failure is a fault with the status 500."""

import os
import sqlite3
from contextlib import closing
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from spyne import Application, Array, ComplexModel, Fault, Integer, ServiceBase, Unicode, rpc
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication


def query(statement, *values):
    with closing(sqlite3.connect("product.sqlite", timeout=20)) as database, database:
        return database.execute(statement, values).fetchall()


class Order(ComplexModel):
    __namespace__ = "urn:orders"
    _type_info = [("id", Integer), ("reference", Unicode), ("quantity", Integer)]


class Orders(ServiceBase):
    @rpc(Unicode(64, min_occurs=1), Integer(ge=1, min_occurs=1), _returns=Integer)
    def CreateOrder(context, reference, quantity):
        try:
            return query("INSERT INTO orders VALUES (NULL, ?, ?) RETURNING id", reference, quantity)[0][0]
        except sqlite3.IntegrityError:
            raise Fault("Client.Duplicate", "an order with this reference exists")

    @rpc(Unicode, _returns=Array(Order))
    def FindOrders(context, reference):
        return query("SELECT * FROM orders WHERE reference = ?", reference)

    @rpc(Integer)
    def DeleteOrder(context, id):
        if not query("DELETE FROM orders WHERE id = ? RETURNING id", id):
            raise Fault("Client.NotFound", "no such order")


class Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 128


query("CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, reference TEXT UNIQUE, quantity INTEGER)")
service = Application([Orders], "urn:orders", in_protocol=Soap11(validator="lxml"), out_protocol=Soap11())
make_server("127.0.0.1", int(os.environ["PORT"]), WsgiApplication(service), Server).serve_forever()
