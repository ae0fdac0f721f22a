// What all pages share: posting, live events, and clearing the screen when a login ends.

const csrf = document.querySelector("meta[name=csrf]")?.content;
const UNREACHABLE = "Rollmark cannot be reached. Check the connection, then try again.";
const UNANSWERED = "Rollmark has not answered, so that may not be saved. Check the connection.";
const SLOW = "Rollmark has not answered yet. If the connection is lost, reload to see whether that was saved.";
export const PATIENCE_MS = 8000;
export const SETTLE_MS = 700; // longer than a double tap, and than a finger takes to notice a move
const SILENCE_MS = 12000; // streams speak oftener than this, so a quiet one is a lost one

// The door screen sets this key, so that the kiosk's one tab finds its way back there.
const wasDoor = () => window === top && sessionStorage.getItem("door") !== null;

function leave() {
  const here = encodeURIComponent(location.pathname + location.search);
  location.replace(wasDoor() ? "/door" : `/login?next=${here}`);
}

/**
 * Posts a form, JSON or nothing. Resolves to the response, or throws the server's own words.
 * An error's `newer` has the fields that somebody else changed first.
 */
export async function send(url, body, headers = {}, method = "POST", patienceMs = null) {
  if (csrf) headers["X-CSRF-Token"] = csrf;
  if (body && !(body instanceof FormData || body instanceof URLSearchParams)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const signal = patienceMs && AbortSignal.timeout(patienceMs);
  const response = await fetch(url, { method, headers, body, signal }).catch(() => {
    throw new Error(signal?.aborted ? UNANSWERED : UNREACHABLE);
  });
  if (response.status === 401 && csrf) leave();
  if (response.status >= 400) {
    const answer = await response.json().catch(() => ({}));
    const message = answer.error ?? `Rollmark answered with error ${response.status}.`;
    throw Object.assign(new Error(message), { newer: answer.newer });
  }
  return response;
}

/** Shows these values in the form, and makes them what it has seen. With `keep`, edits stay. */
export function see(form, fields, keep = false) {
  const seen = JSON.parse(form.elements.seen.value);
  for (const [name, value] of Object.entries(fields)) {
    const input = form.elements[name];
    if (input && !(keep && input.value !== seen[name])) input.value = value;
  }
  form.elements.seen.value = JSON.stringify({ ...seen, ...fields });
}

/** Calls `handlers[name](value)` for each event, and reconnects for as long as the page is open. */
export function listen(url, handlers, onConnection = () => {}) {
  let source, timer;
  const retryIn = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(() => (onConnection(false), connect()), ms);
  };
  function connect() {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return; // a browser has six connections; hidden tabs give theirs back
    source = new EventSource(url);
    retryIn(SILENCE_MS);
    source.onopen = () => onConnection(true);
    source.onerror = () => {
      source.close();
      onConnection(false);
      checkLogin();
      retryIn(1000);
    };
    for (const [name, handle] of Object.entries({ ping() {}, ...handlers })) {
      source.addEventListener(name, (event) => {
        retryIn(SILENCE_MS);
        handle(JSON.parse(event.data));
      });
    }
  }
  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  connect();
}

function banner(textContent, classes) {
  const properties = { textContent, className: `banner ${classes}`, role: "alert" };
  return Object.assign(document.createElement("p"), properties);
}

export function toast(text, tone = "bad") {
  document.querySelector(".toast")?.remove();
  const note = banner(text, `toast ${tone}`);
  (document.querySelector("dialog[open]") ?? document.body).append(note);
  setTimeout(() => note.remove(), 7000);
}

/** Covers the spot of the last tap for a moment, so that a double tap presses nothing new there. */
function shield(parent) {
  const { at = 0, x, y } = JSON.parse(sessionStorage.getItem("tap") ?? "{}");
  const ago = Date.now() - at;
  if (ago < 0 || ago > SETTLE_MS) return;
  const cover = Object.assign(document.createElement("div"), { className: "shield" });
  Object.assign(cover.style, { left: `${x}px`, top: `${y}px` });
  parent.append(cover);
  setTimeout(() => cover.remove(), SETTLE_MS - ago);
}

export function showDialog(dialog) {
  dialog.showModal();
  shield(dialog);
}

// Not at the door, whose keypad must take quick digits and keep no trace of a PIN.
if (csrf) {
  addEventListener("pointerup", ({ clientX: x, clientY: y }) => {
    sessionStorage.setItem("tap", JSON.stringify({ at: Date.now(), x, y }));
  }, { capture: true });
  shield(document.body);
}

let loginTimer;
async function checkLogin() {
  if (!csrf) return;
  const response = await fetch("/login/alive").catch(() => null);
  if (response?.status === 401) return leave();
  const seconds = response?.ok ? (await response.json()).seconds : 5;
  clearTimeout(loginTimer);
  loginTimer = setTimeout(checkLogin, 1000 * Math.min(60, seconds + 0.5));
}

if (csrf) {
  let toldAt = Date.now();
  for (const name of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(name, () => {
      if (Date.now() - toldAt < 20000) return;
      toldAt = Date.now();
      send("/login/alive").catch(() => {});
    }, { passive: true });
  }
  document.addEventListener("visibilitychange", checkLogin);
  addEventListener("pageshow", checkLogin);
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
}, { capture: true });

// A form marked data-inline shows its error in place, and so keeps what was typed.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || !form.matches("[data-inline]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  form.querySelector(".problem")?.remove();
  const tell = (text, tone) => {
    form.querySelector(".problem")?.remove();
    if (!form.querySelector("label")) return toast(text, tone); // a lone button has no room for it
    form.appendChild(banner(text, `problem ${tone}`)).scrollIntoView({ block: "nearest" });
  };
  const slow = setTimeout(tell, PATIENCE_MS, SLOW, "warn"); // it waits on, as an import takes long
  try {
    const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const response = await send(action, new FormData(form, submitter), { "X-Inline": "1" });
    location.assign(response.headers.get("Location"));
    setTimeout(() => (form.ariaBusy = null), PATIENCE_MS); // the next page may be slow to come
  } catch (error) {
    if (error.newer) see(form, error.newer, true); // they have been told, so they may now insist
    tell(error.message, "bad");
    form.ariaBusy = null;
  }
  clearTimeout(slow);
});

// Dates win over a term, so those from an earlier choice must not stay beside a new one.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("select[name=term]")) return;
  for (const day of target.form.querySelectorAll("[name=from], [name=until]")) day.value = "";
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-print]")) print();
  if (target.closest("[data-close]")) target.closest("dialog").close();
  const opener = target.closest("[data-open]");
  const dialog = opener && document.getElementById(opener.dataset.open);
  if (opener?.dataset.seen) see(dialog.querySelector("form"), JSON.parse(opener.dataset.seen));
  if (dialog) showDialog(dialog);
});

for (const link of document.querySelectorAll("[data-door-link]")) link.hidden = !wasDoor();
