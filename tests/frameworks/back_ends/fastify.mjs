// Fastify with its default options, at /orders. It has no search, and knows an order by its reference.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import Fastify from "fastify";

const file = `${process.env.FOLDER}/fastify.json`;
const orders = new Map(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []);

function save() {
  writeFileSync(`${file}.new`, JSON.stringify([...orders]));
  renameSync(`${file}.new`, file);
}

const missing = (reply) => reply.code(404).send({ error: "no such order" });
const app = Fastify();
app.get("/orders", async () => [...orders.values()]);
app.get("/orders/:ref", async ({ params }, reply) => orders.get(params.ref) ?? missing(reply));
app.post("/orders", async ({ body }, reply) => {
  if (orders.has(body.orderRef)) return reply.code(409).send({ error: "this order exists" });
  orders.set(body.orderRef, { ...body, id: randomUUID() });
  save();
  return reply.code(201).send(orders.get(body.orderRef));
});
app.delete("/orders/:ref", async ({ params }, reply) => {
  if (!orders.delete(params.ref)) return missing(reply);
  save();
  return reply.code(204).send();
});
await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
