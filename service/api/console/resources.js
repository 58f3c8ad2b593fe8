// With several resources, pages name each order's resource and can be narrowed to one. With one, nothing shows.

import * as api from "./api.js";
import { h } from "./dom.js";
import { choiceLink, current, link } from "./links.js";

/** @type {string[] | null} */
let names = null;

/** Asks once, since the resources change only with a restart. */
export async function learnResources() {
  names ??= (await api.status()).resources.map(({ name }) => name);
}

export const hasSeveralResources = () => (names?.length ?? 0) > 1;

/**
 * Adds the resource that the address names, if it names one.
 * @param {Record<string, string>} query
 * @returns {Record<string, string>}
 */
export function inResource(query = {}) {
  const { resource } = current().query;
  return resource ? { resource, ...query } : query;
}

/**
 * The status of the resource that the address names, in the form of that of all.
 * @param {Status} status
 * @returns {Status}
 */
export function narrowed(status) {
  const { resource } = current().query;
  if (!resource) return status;
  const { ledger } = status;
  const isNamed = (/** @type {{name: string}} */ { name }) => name === resource;
  const isOwn = (/** @type {{resource: string}} */ one) => one.resource === resource;
  return {
    ...status,
    ...status.resources.find(isNamed),
    ledger: {
      ...ledger,
      ...ledger.resources.find(isNamed),
      resources: ledger.resources.filter(isNamed),
      outages: ledger.outages.filter(isOwn),
      holdups: ledger.holdups.filter(isOwn),
      awaited_credentials: ledger.awaited_credentials.filter(isOwn),
    },
  };
}

/** @param {{resource: string}} of @returns {Record<string, string>} */
export const naming = ({ resource }) => (hasSeveralResources() ? { resource } : {});

/** @param {{resource: string}} of */
export const resourceTag = ({ resource }) =>
  hasSeveralResources() && h("span", { class: "resource" }, resource);

/** Links to the first page of the same list in each resource. */
export function resourceChoices() {
  if (!names || !hasSeveralResources()) return [];
  const { page, query } = current();
  const { resource = "", before, skip, pages, ...rest } = query;
  const within = (/** @type {string} */ name) => link(page, name ? { resource: name, ...rest } : rest);
  return ["", ...names].map((name) => choiceLink(within(name), name === resource, name || "All resources"));
}
