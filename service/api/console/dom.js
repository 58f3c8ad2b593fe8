// Pages are built from elements and text nodes, never from markup, so what a consumer wrote stays text.

/** @typedef {Node | string | null | false} Child */

/**
 * An attribute that starts with `--` is a CSS variable: the Content-Security-Policy allows no `style`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null>} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === false) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Sets the flags and commands in a sentence of the service's apart.
 * @param {string} text
 */
export const withCode = (text) =>
  text
    .split(/(--[a-z-]+(?: ID)?|`[^`]+`)/)
    .map((part, index) => (index % 2 === 0 ? part : h("code", {}, part.replaceAll("`", ""))));

/**
 * An element of index.html.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`index.html has no ${selector}`);
}

/**
 * Shows new content, unless it is what the region has already. A link or a button keeps the focus.
 * @param {Element} region
 * @param {Child[]} children
 */
export function update(region, ...children) {
  const fresh = h("div", {}, children);
  if (region.firstChild?.isEqualNode(fresh)) return;
  const purpose = (/** @type {Element | null} */ control) =>
    control?.getAttribute("href") ?? control?.getAttribute("value");
  const focused = purpose(region.querySelector(":focus"));
  region.replaceChildren(fresh);
  const controls = [...fresh.querySelectorAll("a"), ...fresh.querySelectorAll("button")];
  if (focused) controls.find((control) => purpose(control) === focused)?.focus({ preventScroll: true });
}

/**
 * Runs `action` in place of sending the form, one run at a time. The form shows that it is busy, and any
 * failure.
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => Promise<void> | void} action
 */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    form.querySelector(".error")?.remove();
    try {
      await action(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
    } catch (error) {
      form.append(h("p", { class: "error", role: "alert" }, messageOf(error)));
    } finally {
      form.ariaBusy = null;
    }
  });
  return form;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A button that is a form of its own, and so shows that it is busy or has failed.
 * @param {string} label
 * @param {() => Promise<unknown>} action
 * @param {Record<string, string>} attributes
 */
export const actionButton = (label, action, attributes = {}) =>
  onSubmit(h("form", {}, h("button", { class: "small", value: label, ...attributes }, label)), async () => {
    await action();
  });

/** @param {(Child | Child[])[]} content */
export const page = (...content) => h("div", { class: "page" }, ...content);

/** @param {(Child | Child[])[]} content */
export const card = (...content) => h("section", { class: "card" }, ...content);

/** @param {string} text */
export const quiet = (text) => h("span", { class: "quiet" }, text);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h("div", { class: "heading" }, h("h2", {}, title), beside);

/** @param {Child[]} content */
export const empty = (...content) => h("p", { class: "empty" }, content);

/**
 * @template Row
 * @typedef {[heading: string, kind: string, cell: (row: Row) => Child | Child[]]} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const headings = columns.map(([title, kind]) => h("th", { class: kind }, title));
  const cells = (/** @type {Row} */ row) =>
    columns.map(([title, kind, cell]) => h("td", { class: kind, "data-heading": title }, cell(row)));
  const body = rows.map((row) => h("tr", {}, cells(row)));
  return h("table", { class: "list" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body));
}

/** @param {[name: string, value: string, note: string][]} all */
export const figures = (all) =>
  h(
    "dl",
    { class: "figures" },
    all.map(([name, value, note]) =>
      h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, h("b", {}, value), note)),
    ),
  );
