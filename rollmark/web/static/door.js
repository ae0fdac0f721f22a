// The door screen: the stage, the clock, the keypad, keyboard-style card readers and the sounds.

import { asInput, watchKeys } from "./reader.js";
import { findNewcomer } from "./self-enrol.js";
import { play } from "./sounds.js";
import { runStage } from "./stage.js";

// Somebody who walks away must not leave a dialog over the next student's screen.
const KEYPAD_IDLE_MS = 15000;
const NOTICE_IDLE_MS = 45000;
const SECOND_TAP_MS = 400; // the keypad stays this long after OK, so that a second tap lands on it

if (location.pathname === "/door") sessionStorage.setItem("door", "1");
const byId = (id) => document.getElementById(id);
const [keypad, notice, agreement] = ["keypad", "notice", "agreement"].map(byId);
const field = keypad.querySelector("input");
const paragraphs = notice.querySelector(".prose");
let askingPin = false;
let enrolling = false; // the keypad asks for a newcomer's number
let phase, closing, idling, answered;

function showSite(site) {
  if (site.language !== document.querySelector(".stage").lang) return location.reload();
  byId("enrol").dataset.stale = site.mode !== agreement.dataset.mode;
  byId("heading").dataset.default = site.name || "Rollmark";
  for (const place of document.querySelectorAll(".paragraphs")) {
    place.replaceChildren(...site.notice.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
  }
}

function hear(screen) {
  if (screen.site) showSite(screen.site);
  // The uses to agree to are those of the mode in which the page was made.
  if (screen.may_enrol && byId("enrol").dataset.stale === "true" && !screen.ink.length) location.reload();
  const [number, outcome] = screen.answer ?? [0];
  if (number > answered) play(outcome);
  if (screen.phase === "enrolled" && phase === "enrolling") play("present");
  answered = number;
}

function closeNotices() {
  notice.close();
  agreement.close();
}

function askForPin(asking) {
  askingPin = asking;
  byId("asked").textContent = byId("asked").dataset[asking ? "pin" : "number"];
  field.type = asking ? "password" : "text";
  field.value = "";
  clearTimeout(closing);
  closeNotices();
  if (!asking) keypad.close();
  else if (!keypad.open) keypad.showModal();
}

const post = runStage((screen) => {
  byId("enrol").hidden = !screen.may_enrol || screen.phase === "enrolling";
  byId("stop").hidden = !screen.may_stop;
  byId("heading").textContent = screen.heading || byId("heading").dataset.default;
  byId("warning").hidden = !screen.warning;
  byId("warning").lastElementChild.textContent = screen.warning;
  document.querySelector("[data-open=keypad]").disabled = !["idle", "result", "signing"].includes(screen.phase);
  if (askingPin !== (screen.phase === "pin")) askForPin(!askingPin);
  if (screen.phase !== phase && !["idle", "closed"].includes(screen.phase)) closeNotices();
  phase = screen.phase;
}, hear);

byId("enrol").addEventListener("click", () => {
  enrolling = true;
  keypad.showModal();
});
byId("stop").addEventListener("click", () => post({ press: "stop" }));

function enter(input) {
  if (!input) return;
  field.value = "";
  if (enrolling) return findNewcomer(input.typed);
  post(input);
  clearTimeout(closing);
  if (keypad.open) closing = setTimeout(() => askingPin || keypad.close(), SECOND_TAP_MS);
}

// Pressing a key leaves the focus in the field, where a reader's Enter cannot press it again.
keypad.addEventListener("mousedown", (event) => event.target.matches("button") && event.preventDefault());
keypad.addEventListener("click", ({ target }) => {
  const { key, letters } = target.dataset;
  if (key !== undefined) field.value = key ? field.value + key : field.value.slice(0, -1);
  if (letters !== undefined) keypad.querySelector(".letters").toggleAttribute("hidden");
});
keypad.addEventListener("submit", (event) => {
  event.preventDefault();
  enter(asInput(field.value));
});
keypad.addEventListener("close", () => {
  if (keypad.open) return; // it has been opened again, for a PIN
  clearTimeout(closing);
  [field.value, enrolling] = ["", false];
  keypad.querySelector(".letters").hidden = true;
  document.activeElement.blur();
  if (askingPin) post({ press: "clear" });
});
document.querySelector("[data-open=notice]").addEventListener("click", () => setTimeout(() => paragraphs.scrollTo(0, 0)));
notice.addEventListener("close", () => document.activeElement.blur());

function stillThere() {
  if (askingPin) post({ press: "key" });
  clearTimeout(idling);
  idling = setTimeout(() => askingPin || (keypad.close(), closeNotices()), keypad.open ? KEYPAD_IDLE_MS : NOTICE_IDLE_MS);
}
for (const name of ["click", "keyup"]) addEventListener(name, stillThere);
addEventListener("scroll", stillThere, { capture: true });

watchKeys(window, (event, line, card) => {
  const inField = event.target === field;
  if (!inField && !line.pressed.trim()) return; // someone at a keyboard presses a button
  event.preventDefault();
  enter(asInput(inField ? field.value : line.shown, card?.shown, card?.pressed, line.pressed));
});

// A card that was tapped while the login page was showing.
const waiting = JSON.parse(sessionStorage.getItem("card"));
sessionStorage.removeItem("card");
if (waiting) post(waiting);

// A tablet would otherwise go dark between two lectures. The browser lets go whenever it is hidden.
const stayAwake = () => document.hidden || navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
addEventListener("pointerup", stayAwake, { once: true }); // Safari wants a touch first
stayAwake();

const timeZone = byId("time").dataset.zone || undefined;
const showTime = () => {
  byId("time").textContent = new Date().toLocaleTimeString("en-GB", { timeStyle: "short", timeZone });
};
showTime();
setInterval(showTime, 5000);
