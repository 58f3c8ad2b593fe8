// The admin token: asked for when the API wants one, and kept for the life of the tab.

import { find } from "./dom.js";

const KEY = "order-proxy-token";
const dialog = find("#token", HTMLDialogElement);
const input = find("#token input", HTMLInputElement);
/** @type {Promise<void> | null} */
let asking = null;

export const token = () => sessionStorage.getItem(KEY);

/**
 * Resolves once there may be a better token. Requests that were refused together share one question.
 * @param {string | null} refused
 */
export async function replaceToken(refused) {
  if (token() !== refused) return;
  asking ??= new Promise((resolve) => {
    find("#token .error", HTMLElement).textContent = refused ? "That token is wrong." : "";
    // What an earlier token has shown goes with that token.
    find("main", HTMLElement).replaceChildren();
    document.title = "order-proxy";
    dialog.onclose = () => {
      if (input.checkValidity()) sessionStorage.setItem(KEY, input.value.trim());
      input.value = "";
      asking = null;
      resolve();
      dispatchEvent(new HashChangeEvent("hashchange"));
    };
    dialog.showModal();
  });
  await asking;
}
