// The door screen: the stage, the clock, the keypad and keyboard-style card readers.

import { asInput, watchKeys } from "./reader.js";
import { runStage } from "./stage.js";

// Somebody who walks away must not leave a dialog over the next student's screen.
const KEYPAD_IDLE_MS = 15000;
const NOTICE_IDLE_MS = 45000;
const SECOND_TAP_MS = 400; // the keypad stays this long after OK, so that a second tap lands on it

sessionStorage.setItem("door", "1");
const byId = (id) => document.getElementById(id);
const [keypad, notice] = ["keypad", "notice"].map(byId);
const field = keypad.querySelector("input");
const paragraphs = notice.querySelector(".prose");
let askingPin = false;
let phase, closing, idling;

function showSite(site) {
  if (site.language !== document.querySelector(".stage").lang) return location.reload();
  byId("heading").dataset.default = site.name || "Rollmark";
  paragraphs.replaceChildren(...site.notice.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
}

function askForPin(asking) {
  askingPin = asking;
  byId("asked").textContent = byId("asked").dataset[asking ? "pin" : "number"];
  field.type = asking ? "password" : "text";
  field.value = "";
  clearTimeout(closing);
  notice.close();
  if (!asking) keypad.close();
  else if (!keypad.open) keypad.showModal();
}

const post = runStage((screen) => {
  if (screen.site) showSite(screen.site);
  byId("heading").textContent = screen.heading || byId("heading").dataset.default;
  byId("warning").hidden = !screen.warning;
  byId("warning").lastElementChild.textContent = screen.warning;
  document.querySelector("[data-open=keypad]").disabled = !["idle", "result", "signing"].includes(screen.phase);
  if (askingPin !== (screen.phase === "pin")) askForPin(!askingPin);
  if (screen.phase !== phase && !["idle", "closed"].includes(screen.phase)) notice.close();
  phase = screen.phase;
});

function enter(input) {
  if (!input) return;
  field.value = "";
  post(input);
  clearTimeout(closing);
  closing = setTimeout(() => askingPin || keypad.close(), SECOND_TAP_MS);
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
  field.value = "";
  keypad.querySelector(".letters").hidden = true;
  document.activeElement.blur();
  if (askingPin) post({ press: "clear" });
});
document.querySelector("[data-open=notice]").addEventListener("click", () => setTimeout(() => paragraphs.scrollTo(0, 0)));
notice.addEventListener("close", () => document.activeElement.blur());

function stillThere() {
  if (askingPin) post({ press: "key" });
  clearTimeout(idling);
  idling = setTimeout(() => askingPin || (keypad.close(), notice.close()), keypad.open ? KEYPAD_IDLE_MS : NOTICE_IDLE_MS);
}
for (const name of ["click", "keyup"]) addEventListener(name, stillThere);
paragraphs.addEventListener("scroll", stillThere);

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

const timeZone = byId("time").dataset.zone || undefined;
const showTime = () => {
  byId("time").textContent = new Date().toLocaleTimeString("en-GB", { timeStyle: "short", timeZone });
};
showTime();
setInterval(showTime, 5000);
