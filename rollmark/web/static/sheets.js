// Saves each change to a sheet's review. Confirm waits until the page shows what is saved.

import { send } from "./rollmark.js";
import { fillStudents } from "./students.js";

const RETRY_MS = 3000;
const element = (id) => document.getElementById(id);
const form = element("confirm");
const unsaved = new Map(); // by the control's name, in the order of the changes
let saving = false;

const address = () => `${form.dataset.edit}&revision=${form.elements.revision.value}`;

function say(text) {
  element("saving").textContent = text;
  form.querySelector("button").disabled = unsaved.size > 0;
}

function replace(html) {
  const parts = new DOMParser().parseFromString(html, "text/html").body.children;
  // It would undo on the screen what has been changed since. The next answer is whole again.
  if (parts.review && unsaved.size) return;
  for (const part of [...parts]) element(part.id).replaceWith(part);
  fillStudents();
}

async function save() {
  if (saving) return;
  saving = true;
  while (unsaved.size) {
    const sent = new Map(unsaved);
    try {
      const html = await (await send(address(), Object.fromEntries(sent))).text();
      for (const [name, value] of sent) if (unsaved.get(name) === value) unsaved.delete(name);
      const { name, type, value } = document.activeElement;
      replace(html);
      const controls = name ? [...document.getElementsByName(name)] : [];
      controls.find((each) => type !== "radio" || each.value === value)?.focus({ preventScroll: true });
    } catch (error) {
      say(`Not saved yet. ${error.message}`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  saving = false;
  say("Saved.");
}

document.addEventListener("change", ({ target }) => {
  unsaved.delete(target.name);
  unsaved.set(target.name, target.type === "checkbox" && !target.checked ? target.dataset.off : target.value);
  if (!target.name.startsWith("cell-")) element("review").ariaBusy = "true";
  say("Saving…");
  save();
});

// A request of this kind outlives its page.
addEventListener("pagehide", () => {
  if (!unsaved.size) return;
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": form.elements.csrf.value };
  const body = JSON.stringify(Object.fromEntries(unsaved));
  fetch(address(), { method: "POST", headers, body, keepalive: true }).catch(() => {});
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

function frame(picture, page, [x, y, width, height], reach) {
  const size = [width + 2 * reach, height + 2 * reach];
  const window = picture.firstElementChild;
  picture.setAttribute("viewBox", [0, 0, ...size].join(" "));
  window.setAttribute("viewBox", [x - reach, y - reach, ...size].join(" "));
  window.firstElementChild.setAttribute("href", `#page-${page}`);
}

document.addEventListener("click", ({ target }) => {
  const cell = target.closest("[data-enlarge]");
  if (!cell) return;
  const [page, row, box] = JSON.parse(cell.dataset.enlarge);
  const [name, signature] = element("enlarged").querySelectorAll(".crop");
  frame(name, page, row, 0);
  frame(signature, page, box, box[3] / 2);
  element("enlarged-title").textContent = cell.dataset.title;
  element("enlarged").showModal();
});

fillStudents();
say("");
