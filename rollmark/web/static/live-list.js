// Keeps each element marked data-live filled from that address, and runs its data-act buttons.

import { send, toast } from "./rollmark.js";

const EVERY_MS = 2000;

for (const list of document.querySelectorAll("[data-live]")) {
  let shown;
  let pressing = false; // a list that moved under a finger would send the tap to another row

  async function refresh() {
    const response = document.hidden ? null : await fetch(list.dataset.live).catch(() => null);
    const html = response?.ok ? await response.text() : shown;
    if (html === shown || pressing) return;
    const kept = new Map([...list.querySelectorAll("img")].map((image) => [image.getAttribute("src"), image]));
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.act;
    const fresh = Object.assign(document.createElement("template"), { innerHTML: (shown = html) });
    for (const image of fresh.content.querySelectorAll("img")) image.replaceWith(kept.get(image.getAttribute("src")) ?? image);
    list.replaceChildren(fresh.content);
    [...list.querySelectorAll("[data-act]")].find((button) => button.dataset.act === focused)?.focus();
  }

  list.addEventListener("pointerdown", () => (pressing = true));
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (pressing = false));
  list.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-act]");
    if (!button || (button.dataset.ask && !confirm(button.dataset.ask))) return;
    button.disabled = true;
    await send(button.dataset.act).catch((error) => toast(error.message));
    button.disabled = false;
    refresh();
  });
  refresh();
  setInterval(refresh, EVERY_MS);
}
