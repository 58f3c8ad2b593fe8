// Stands before a back end on loopback, and gives some calls a fault. A `late` call waits before its effect, and
// a `delayed` call after it. A `lost` call has its effect but no answer, and a `dropped` call never arrives.
// Usage: node shim.mjs PORT BACK_END_PORT
//
// It starts without faults. `PUT /shim` sets them, with any of the members of `faults` as JSON, and
// `GET /shim` counts the calls by method and fate.
import { createHash } from "node:crypto";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [port, backEndPort] = process.argv.slice(2).map(Number);
const none = { lost: 0, delayed: 0, late: 0, dropped: 0, delayMs: 0, methods: ["POST", "GET", "DELETE"], seed: 1 };
let faults = none;
const counts = {};
const drawn = {};

// The nth call of a method meets the same fate in every run with the same seed.
function fateOf(method) {
  drawn[method] = (drawn[method] ?? 0) + 1;
  let chance = createHash("sha256").update(`${faults.seed} ${method} ${drawn[method]}`).digest().readUInt32BE() / 2 ** 32;
  if (!faults.methods.includes(method)) return "prompt";
  return ["lost", "delayed", "late", "dropped"].find((fault) => (chance -= faults[fault]) < 0) ?? "prompt";
}

function forward({ method, url, headers }, body) {
  return new Promise((resolve, reject) => {
    const options = { host: "127.0.0.1", port: backEndPort, method, path: url, headers, agent: false };
    request(options, resolve).on("error", reject).end(body);
  });
}

async function serve(call, response) {
  const body = await buffer(call);
  if (call.url === "/shim") {
    if (call.method === "PUT") {
      faults = { ...none, ...JSON.parse(body) };
      for (const method of Object.keys(drawn)) delete drawn[method];
    }
    return response.end(JSON.stringify(counts));
  }
  const fate = fateOf(call.method);
  counts[`${call.method} ${fate}`] = (counts[`${call.method} ${fate}`] ?? 0) + 1;
  if (fate === "dropped") return response.destroy();
  if (fate === "late") await sleep(faults.delayMs);
  const answer = await forward(call, body);
  const answerBody = await buffer(answer);
  if (fate === "lost") return response.destroy();
  if (fate === "delayed") await sleep(faults.delayMs);
  response.writeHead(answer.statusCode, answer.rawHeaders).end(answerBody);
}

// A back end that is down gets the 502 that a gateway would give.
createServer((call, response) => serve(call, response).catch(() => response.writeHead(502).end())).listen(port, "127.0.0.1");
