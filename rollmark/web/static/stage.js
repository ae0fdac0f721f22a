// Shows the kiosk's screen on the stage, and sends back what the student does.

import { Pad } from "./pad.js";
import { listen, send, toast } from "./rollmark.js";

const GREEN = ["present", "already-marked"];
const OFFLINE = { phase: "closed", ink: [], warning: null, heading: "", camera: false, takes_ink: false };

/** Starts the stage. Returns a function that sends input, in the order it was given. */
export function runStage(onScreen) {
  const stage = document.querySelector(".stage");
  const part = (selector) => stage.querySelector(selector);
  const say = (selector, text) => part(selector).textContent !== text && (part(selector).textContent = text);
  const words = JSON.parse(stage.dataset.words);
  const offline = { ...OFFLINE, instruction: words.reconnecting, detail: words.nothingRecorded };
  let wipes = null;
  let over = false;
  let sending = Promise.resolve();

  const post = (input) => {
    sending = sending.then(() => send(stage.dataset.input, input)).catch(() => toast(words.nothingRecorded));
  };
  const pad = new Pad(part("canvas"), (points, anew) => post({ wipes, points, anew }));
  for (const button of stage.querySelectorAll("[data-press]")) {
    button.addEventListener("click", () => {
      pad.flush();
      post({ press: button.dataset.press });
      button.blur(); // or a card reader's Enter would press it again
    });
  }

  function show(screen) {
    over = ["enrolled", "stopped"].includes(screen.step);
    const outcome = screen.result?.outcome ?? "";
    const green = GREEN.includes(outcome) || screen.phase === "enrolled";
    Object.assign(stage.dataset, {
      phase: screen.phase, outcome, tone: green ? "green" : outcome, cue: screen.cue ?? "",
      face: screen.face_in_view, camera: screen.camera, pad: screen.pad ?? stage.dataset.pad,
      mirror: screen.mirror ?? stage.dataset.mirror, writable: screen.takes_ink, button: Boolean(screen.button),
    });
    say(".instruction", screen.instruction);
    say(".outcome", screen.result?.first_name ? words[outcome] : "");
    say(".detail", screen.detail ?? "");
    say(".line span:last-child", screen.pad === "device" ? words.device : words.screen);
    say("[data-press=done]", screen.button ?? words.done);
    part("[data-press=done]").disabled = !screen.button;
    part("[data-press=clear]").disabled = !(screen.phase === "signing" || screen.ink.length) || !screen.takes_ink;
    const progress = part("progress");
    progress.hidden = !screen.steps;
    if (screen.steps) [progress.max, progress.value] = [screen.steps[1], screen.steps[0]];

    const image = part("img");
    if (image.hidden === screen.camera) {
      image.hidden = !screen.camera;
      const address = new URL(stage.dataset.preview, location);
      address.searchParams.set("since", Date.now());
      screen.camera ? (image.src = address) : image.removeAttribute("src");
    }
    if (screen.wipes !== wipes) pad.wipe();
    wipes = screen.wipes;
    pad.enabled = screen.takes_ink;
    pad.show(screen.ink);
    onScreen(screen);
  }

  // An enrolment that the kiosk no longer knows of is over, and one that was stored stays so.
  function lost(screen) {
    if (!over) show({ ...screen, mirror: undefined, pad: undefined });
    over = true;
  }

  listen(stage.dataset.events, { screen: show, lost }, (connected) => connected || over || show(offline));
  return post;
}
