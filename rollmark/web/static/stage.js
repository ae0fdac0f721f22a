// Shows the kiosk's screen on the stage, and sends back what the student does.

import { Feed } from "./feed.js";
import { Pad } from "./pad.js";
import { listen, send, toast } from "./rollmark.js";

const GREEN = ["present", "already-marked"];
const OFFLINE = { phase: "closed", ink: [], warning: null, heading: "", camera: false, takes_ink: false };

const LENDS = "lends its camera";

/**
 * Starts the stage. `onScreen` gets each screen that is shown, and `onNews` each that the kiosk
 * sends. Returns a function that sends input, in the order it was given.
 */
export function runStage(onScreen, onNews = () => {}) {
  const stage = document.querySelector(".stage");
  const part = (selector) => stage.querySelector(selector);
  const say = (selector, text) => part(selector).textContent !== text && (part(selector).textContent = text);
  const words = JSON.parse(stage.dataset.words);
  const offline = { ...OFFLINE, instruction: words.reconnecting, detail: words.nothingRecorded };
  let wipes = null;
  let over = false;
  let sending = Promise.resolve();
  let latest = null; // the kiosk's screen, while it can be heard
  const isStation = !stage.dataset.input;
  const feed = stage.dataset.feed ? new Feed(stage.dataset.feed, part("video"), update) : null;

  const post = (input) => {
    if (feed?.link) return feed.give(input);
    if (isStation) return toast(words.nothingRecorded);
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

  part(".lend").addEventListener("click", async ({ target }) => {
    target.blur();
    localStorage.setItem(LENDS, "1");
    if (await feed.startCamera()) return;
    localStorage.removeItem(LENDS);
    toast(words.noCamera);
  });

  // A station always uses its own camera. A page on the kiosk does so if that has none, and it was asked to.
  function update() {
    const needed = Boolean(feed && latest?.mirror && latest.lacks_a_camera && !over);
    const camera = needed && (isStation || localStorage.getItem(LENDS) !== null);
    if (feed) {
      const link = Boolean(latest) && (isStation || (camera && feed.hasCamera));
      feed.follow(latest ?? offline, { link, camera: latest || over ? camera : feed.hasCamera });
    }
    part("video").hidden = !feed?.hasCamera;
    part(".lend").hidden = !needed || feed.hasCamera || latest.camera;
    if (latest && (feed?.link || !isStation)) show(latest);
    else if (!over) show(offline);
  }

  function hear(screen) {
    [latest, over] = [screen, ["enrolled", "stopped"].includes(screen.step)];
    onNews(screen);
    update();
  }

  function show(screen) {
    const preview = screen.camera && !isStation && !feed?.hasCamera;
    const outcome = screen.result?.outcome ?? "";
    const green = GREEN.includes(outcome) || screen.phase === "enrolled";
    Object.assign(stage.dataset, {
      phase: screen.phase, outcome, tone: green ? "green" : outcome, cue: screen.cue ?? "",
      face: screen.face_in_view, camera: preview || Boolean(feed?.hasCamera), pad: screen.pad ?? stage.dataset.pad,
      mirror: screen.mirror ?? stage.dataset.mirror, writable: screen.takes_ink, button: Boolean(screen.button),
    });
    say(".instruction", screen.instruction);
    say(".outcome", screen.result?.first_name ? words[outcome] : "");
    say(".detail", screen.detail ?? "");
    const { previous } = screen; // the last student's result, once the next has started
    say(".previous", previous ? [previous.first_name, words[previous.outcome] ?? previous.reason].filter(Boolean).join(" · ") : "");
    part(".previous").dataset.tone = GREEN.includes(previous?.outcome) ? "green" : previous?.outcome ?? "";
    say(".line span:last-child", screen.pad === "device" ? words.device : words.screen);
    say("[data-press=done]", screen.button ?? words.done);
    part("[data-press=done]").disabled = !screen.button;
    part("[data-press=clear]").disabled = !(screen.phase === "signing" || screen.ink.length) || !screen.takes_ink;
    const progress = part("progress");
    progress.hidden = !screen.steps;
    if (screen.steps) [progress.max, progress.value] = [screen.steps[1], screen.steps[0]];

    const image = part("img");
    if (image.hidden === preview) {
      image.hidden = !preview;
      const address = new URL(stage.dataset.preview, location);
      address.searchParams.set("since", Date.now());
      preview ? (image.src = address) : image.removeAttribute("src");
    }
    if (screen.wipes !== wipes) pad.wipe();
    wipes = screen.wipes;
    pad.enabled = screen.takes_ink;
    pad.show(screen.ink);
    onScreen(screen);
  }

  // An enrolment that the kiosk no longer knows of is over, and one that was stored stays so.
  function lost(screen) {
    if (!over) hear({ ...screen, mirror: undefined, pad: undefined });
  }

  listen(stage.dataset.events, { screen: hear, lost }, (connected) => {
    if (connected) return;
    latest = null;
    update();
    if (isStation) fetch(location).then(({ status }) => status === 403 && location.reload(), () => {}); // revoked
  });
  return post;
}
