// The console's own addresses. All of a page's state is in its address, so it can be shared.

/** @param {string} page @param {Record<string, string>} query */
export function link(page, query = {}) {
  const parameters = String(new URLSearchParams(query));
  return `#/${page}${parameters && "?"}${parameters}`;
}

export function current() {
  const [page, ...rest] = location.hash.slice(2).split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}
