// The admin API. Its URLs are relative, so the console also works behind an ingress that adds a prefix.

import { h } from "./dom.js";
import { replaceToken, token } from "./token.js";

const TIMEOUT_MS = 30_000;

/** @typedef {Record<string, string>} Query */

/** The API cannot use what was typed. Unlike an outage, asking again will not help. */
export class BadRequest extends Error {}

/** @param {string} path @param {Query} query @param {object} [body] @returns {Promise<Response>} */
async function send(path, query, body) {
  const shown = token();
  const patience = new AbortController();
  // A change goes on when its request is given up, so its answer is worth any wait.
  if (!body) setTimeout(() => patience.abort(), TIMEOUT_MS);
  // A proxy in front may have a login of its own. That needs the Authorization header, and may have left
  // its name and password in the page's address, where fetch refuses them.
  const url = new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: {
      ...(body && { "Content-Type": "application/json" }),
      "X-Admin-Token": shown ?? "none",
    },
    body: JSON.stringify(body),
    signal: patience.signal,
  }).catch(() => Promise.reject(new Error("the proxy does not answer")));

  if (response.ok) return response;
  if (response.headers.get("Content-Type") !== "application/problem+json")
    throw new Error(`a gateway in front of the proxy answered ${response.status}`);
  const { code, detail } = await response.json();
  if (code === "no-token") return replaceToken(shown).then(() => send(path, query, body));
  throw new (response.status === 400 ? BadRequest : Error)(detail);
}

/** @param {string} path @param {Query} query @param {object} [body] @returns {Promise<any>} */
const call = async (path, query, body) => (await send(path, query, body)).json();

/** @returns {Promise<Status>} */
export const status = () => call("status", {});

/** @param {Query} query @returns {Promise<Page>} */
export const orders = (query) => call("orders", query);

/** @param {Query} query @returns {Promise<Stats>} */
export const stats = (query) => call("stats", query);

/** @param {Query} query @returns {Promise<{orders: Timeline[]}>} */
export const timelines = (query) => call("timelines", query);

/** @param {Query} query @returns {Promise<{refusals: Refusal[], total: number}>} */
export const refusals = (query) => call("refusals", query);

/** @param {string} part @returns {Promise<{consumers: string[], total: number}>} */
export const consumers = (part) => call("consumers", { part });

/** @param {Query} query @returns {Promise<Counts>} */
export const counts = (query) => call("counts", query);

/** @param {Query} query @returns {Promise<{batches: Batch[], total: number, next: string | null}>} */
export const batches = (query) => call("batches", query);

/** @param {Query} query @returns {Promise<{failures: BatchFailure[], next: string | null}>} */
export const failures = (query) => call("batches/failures", query);

/**
 * Saves all pages of a list as one file. The byte-order mark tells a spreadsheet that it is UTF-8.
 * @param {string} name
 * @param {string} path
 * @param {Query} filter
 * @param {string} cursor The parameter that takes a page's `Next` header.
 */
async function download(name, path, filter, cursor) {
  /** @type {BlobPart[]} */
  const parts = ["\ufeff"];
  /** @type {Query} */
  const query = { ...filter, format: "spreadsheet", limit: "5000" };
  do {
    const response = await send(path, query);
    parts.push(await response.blob());
    query[cursor] = response.headers.get("Next") ?? "";
  } while (query[cursor]);
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Query} filter */
export const downloadOrders = (filter) => download("orders.csv", "orders.csv", filter, "before");

/** @param {Query} filter */
export const downloadFailures = (filter) =>
  download(`${filter.batch}-failures.csv`, "batches/failures.csv", filter, "skip");

/** @param {string} id @param {object} resolution */
export const resolve = (id, resolution) => call(`orders/${id}/resolve`, {}, resolution);

/**
 * @param {Query} query
 * @param {object} resolution
 * @returns {Promise<{orders: (Order & {refusal: string | null})[], gave_up: boolean, next: string | null}>}
 */
export const resolvePage = (query, resolution) => call("resolve", query, resolution);

/** @param {Query} query @param {string} reason */
export const pause = (query, reason) => call("pause", query, { reason });

/** @param {Query} query */
export const resume = (query) => call("resume", query, {});

/** @param {Query} query @returns {Promise<{webhooks: Webhook[], counts: WebhookCounts[], next: string | null}>} */
export const webhooks = (query) => call("webhooks", query);

/** @param {Query} query @returns {Promise<{webhooks: number}>} */
export const resendAll = (query) => call("webhooks/resend", query, {});

/** @param {string} id @param {string} webhook */
export const resend = (id, webhook) => call(`orders/${id}/webhooks/${webhook}/resend`, {}, {});
