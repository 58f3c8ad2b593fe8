// Shows the page that the address names, and keeps it fresh while somebody is looking.

import { BadRequest } from "./api.js";
import { batchesPage, batchPage } from "./batch_pages.js";
import { find, h, messageOf } from "./dom.js";
import { current, link, read } from "./links.js";
import { orderPage } from "./order_page.js";
import { ordersPage } from "./orders_page.js";
import { overviewPage } from "./overview_page.js";
import { inResource, learnResources, resourceChoices } from "./resources.js";
import { searchPage, watchSearchBox } from "./search_page.js";
import { webhooksPage } from "./webhooks_page.js";

/** @typedef {{title: string, element: HTMLElement, refresh: () => Promise<unknown>, once?: boolean}} View */

const REFRESH_MS = 4000;
/** @type {Map<string, (query: Record<string, string>) => View>} */
const PAGES = new Map([
  ["orders", ordersPage],
  ["order", orderPage],
  ["batches", batchesPage],
  ["batch", batchPage],
  ["webhooks", webhooksPage],
  ["search", searchPage],
]);

const main = find("main", HTMLElement);
const resources = find("#resources", HTMLElement);
const failure = find("#failure", HTMLElement);

/** @param {View} view */
async function keepFresh(view) {
  for (let first = true; view.element.isConnected; first = false) {
    if (first || !document.hidden) {
      const error = await learnResources()
        .then(() => {
          if (resources.childElementCount === 0) resources.append(...resourceChoices());
          return view.refresh();
        })
        .then(
          () => null,
          (thrown) => thrown,
        );
      if (error instanceof BadRequest) {
        view.element.removeAttribute("aria-busy");
        return view.element.append(h("p", { class: "error", role: "alert" }, `${error.message}.`));
      }
      const message = error ? `Not up to date: ${messageOf(error)}.` : "";
      if (view.element.isConnected && failure.textContent !== message) failure.textContent = message;
      view.element.removeAttribute("aria-busy");
      if (first) performance.mark("shown");
      if (view.once && !error) return;
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

function show() {
  const { page, query } = current();
  const view = (PAGES.get(page) ?? overviewPage)(query);
  document.title = `${view.title} · order-proxy`;
  for (const tab of find("header nav", HTMLElement).querySelectorAll("a")) {
    const ofTab = read(tab.hash).page;
    tab.setAttribute("href", link(ofTab, inResource()));
    tab.setAttribute("aria-current", String(ofTab === page));
  }
  resources.replaceChildren();
  failure.textContent = "";
  view.element.setAttribute("aria-busy", "true");
  main.replaceChildren(view.element);
  keepFresh(view);
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
watchSearchBox();
show();
