// The door screen: the stage, the clock, the keypad and keyboard-style card readers.

import { runStage } from "./stage.js";

const KEY_GAP_MS = 3000; // after this, stray keys are no longer the start of a number
const DIALOG_MS = 45000;

sessionStorage.setItem("door", "1");
const byId = (id) => document.getElementById(id);
const keypad = byId("keypad");
const field = keypad.querySelector("input");
let askingPin = false;

function showSite({ name, notice }) {
  byId("heading").dataset.default = name || "Rollmark";
  for (const old of byId("notice").querySelectorAll("p")) old.remove();
  byId("notice-title").after(...notice.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
}

const post = runStage((screen) => {
  if (screen.site) showSite(screen.site);
  byId("heading").textContent = screen.heading || byId("heading").dataset.default;
  byId("warning").hidden = !screen.warning;
  byId("warning").lastElementChild.textContent = screen.warning;
  document.querySelector("[data-open=keypad]").disabled = !["idle", "result", "signing"].includes(screen.phase);
  if (askingPin === (screen.phase === "pin")) return;
  askingPin = !askingPin;
  byId("asked").textContent = byId("asked").dataset[askingPin ? "pin" : "number"];
  field.type = askingPin ? "password" : "text";
  field.value = "";
  askingPin ? keypad.showModal() : keypad.close();
});

keypad.addEventListener("click", ({ target }) => {
  const { key, letters } = target.dataset;
  if (key !== undefined) field.value = key ? field.value + key : field.value.slice(0, -1);
  if (letters !== undefined) keypad.querySelector(".letters").toggleAttribute("hidden");
  if (target.matches("[data-close]") && askingPin) post({ press: "clear" });
});
keypad.addEventListener("submit", () => post({ typed: field.value }));
keypad.addEventListener("close", () => {
  if (!keypad.open) field.value = "";
  document.activeElement.blur();
});

// Somebody who walks away must not leave a dialog over the next student's screen.
let closing;
for (const name of ["pointerup", "keyup"]) {
  addEventListener(name, () => {
    clearTimeout(closing);
    closing = setTimeout(() => document.querySelector("dialog[open]")?.close(), DIALOG_MS);
  });
}

let read = "";
let readAt = 0;
addEventListener("keydown", (event) => {
  if (keypad.open || event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Enter" && read) {
    event.preventDefault();
    if (event.timeStamp - readAt < KEY_GAP_MS) post({ typed: read.slice(0, 128) });
    read = "";
  } else if (event.key.length === 1 && event.key !== " ") {
    read = (event.timeStamp - readAt < KEY_GAP_MS ? read : "") + event.key;
    readAt = event.timeStamp;
  }
});

const timeZone = byId("time").dataset.zone || undefined;
const showTime = () => {
  byId("time").textContent = new Date().toLocaleTimeString("en-GB", { timeStyle: "short", timeZone });
};
showTime();
setInterval(showTime, 5000);
