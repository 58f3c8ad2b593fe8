// The admin API. Its URLs are relative, so the console also works behind an ingress that adds a prefix.

import { replaceToken, token } from "./token.js";

const TIMEOUT_MS = 30_000;

/** @typedef {Record<string, string>} Query */

/** @param {string} path @param {Query} query @param {object} [body] @returns {Promise<any>} */
async function call(path, query, body) {
  const shown = token();
  const patience = new AbortController();
  setTimeout(() => patience.abort(), TIMEOUT_MS);
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: {
      ...(body && { "Content-Type": "application/json" }),
      ...(shown && { Authorization: `Bearer ${shown}` }),
    },
    body: JSON.stringify(body),
    signal: patience.signal,
  }).catch(() => Promise.reject(new Error("the service does not answer")));

  if (response.ok) return response.json();
  if (response.status === 401) return replaceToken(shown).then(() => call(path, query, body));
  const isOurs = response.headers.get("Content-Type") === "application/problem+json";
  throw new Error(isOurs ? (await response.json()).detail : `the answer was a ${response.status}`);
}

/** @returns {Promise<Status>} */
export const status = () => call("status", {});

/** @param {Query} query @returns {Promise<Page>} */
export const orders = (query) => call("orders", query);

/** @param {Query} query @returns {Promise<Stats>} */
export const stats = (query) => call("stats", query);

/** @param {string} reference @returns {Promise<{orders: Timeline[]}>} */
export const timelines = (reference) => call("timelines", { reference });

/** @param {string} id @param {{verdict: string, reason: string, legacy_id?: string}} resolution */
export const resolve = (id, resolution) => call(`orders/${id}/resolve`, {}, resolution);

/** @param {Query} query @returns {Promise<{webhooks: Webhook[]}>} */
export const webhooks = (query) => call("webhooks", query);

/** @param {string} id @param {string} webhook */
export const resend = (id, webhook) => call(`orders/${id}/webhooks/${webhook}/resend`, {}, {});
