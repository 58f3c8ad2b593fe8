// Feathers on Koa, at /orders. Hooks stand in for a database: one for its unique index, and one for its disk.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Conflict } from "@feathersjs/errors";
import { feathers } from "@feathersjs/feathers";
import { bodyParser, errorHandler, koa, rest } from "@feathersjs/koa";
import { MemoryService } from "@feathersjs/memory";

const file = `${process.env.FOLDER}/feathers.json`;
const saved = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { startId: 0, store: {} };
let startId = saved.startId;

function refuseDuplicate({ service, data }) {
  if (Object.values(service.store).some((order) => order.orderRef === data.orderRef)) {
    throw new Conflict("orderRef must be unique");
  }
}

function save({ service, result }) {
  startId = Math.max(startId, result.id + 1);
  writeFileSync(`${file}.new`, JSON.stringify({ startId, store: service.store }));
  renameSync(`${file}.new`, file);
}

const app = koa(feathers());
app.use(errorHandler());
app.use(bodyParser());
app.configure(rest());
app.use("orders", new MemoryService({ ...saved, paginate: { default: 1000, max: 1000 } }));
app.service("orders").hooks({ before: { create: [refuseDuplicate] }, after: { create: [save], remove: [save] } });
await app.listen(Number(process.env.PORT), "127.0.0.1");
