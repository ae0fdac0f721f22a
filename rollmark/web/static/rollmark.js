// What all pages share: posting, live events, and clearing the screen when a login ends.

const csrf = document.querySelector("meta[name=csrf]")?.content;
const UNREACHABLE = "Rollmark cannot be reached. Check the connection, then try again.";
const UNANSWERED = "Rollmark has not answered, so that may not be saved. Check the connection.";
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
  try {
    const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const response = await send(action, new FormData(form, submitter), { "X-Inline": "1" });
    location.assign(response.headers.get("Location"));
  } catch (error) {
    if (error.newer) see(form, error.newer, true); // they have been told, so they may now insist
    const problem = banner(error.message, "problem bad");
    if (form.querySelector("label")) form.append(problem);
    else toast(error.message); // a lone button has no room for it
    problem.scrollIntoView({ block: "nearest" });
  }
  form.ariaBusy = null;
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-print]")) print();
  if (target.closest("[data-close]")) target.closest("dialog").close();
  const opener = target.closest("[data-open]");
  const dialog = opener && document.getElementById(opener.dataset.open);
  if (opener?.dataset.seen) see(dialog.querySelector("form"), JSON.parse(opener.dataset.seen));
  dialog?.showModal();
});

for (const link of document.querySelectorAll("[data-door-link]")) link.hidden = !wasDoor();
