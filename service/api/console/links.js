// The console's own addresses. All of a page's state is in its address, so it can be shared.

import { h } from "./dom.js";

/** @param {string} page @param {Record<string, string>} query */
export function link(page, query = {}) {
  const parameters = String(new URLSearchParams(query));
  return `#/${page}${parameters && "?"}${parameters}`;
}

/** @param {string} address As `link` makes it. */
export function read(address) {
  const [page, ...rest] = address.slice(2).split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

export const current = () => read(location.hash);

/** @param {string} href @param {boolean} isChosen @param {import("./dom.js").Child[]} label */
export const choiceLink = (href, isChosen, ...label) =>
  h("a", { href, "aria-current": String(isChosen) }, label);

/** @param {string} label @param {HTMLAnchorElement[]} links */
export const choiceBar = (label, links) => h("nav", { class: "choices", "aria-label": label }, links);

/**
 * Links to the pages on either side, where there are any.
 * @param {string} page
 * @param {Record<string, string> | null} previous
 * @param {Record<string, string> | null} next
 */
export const paging = (page, previous, next) =>
  h(
    "nav",
    { class: "paging", "aria-label": "Paging" },
    previous && h("a", { rel: "prev", href: link(page, previous) }, "← Previous"),
    next && h("a", { rel: "next", href: link(page, next) }, "Next →"),
  );

const PAGE_SIZE = 50;

/**
 * For a list whose pages are told apart by how many rows they skip.
 * @param {string} page
 * @param {Record<string, string>} query
 * @param {string | null} next
 */
export function pagingBySkip(page, query, next) {
  const skip = Number(query.skip ?? 0);
  const previous = skip > 0 ? { ...query, skip: String(Math.max(0, skip - PAGE_SIZE)) } : null;
  return paging(page, previous, next ? { ...query, skip: next } : null);
}
