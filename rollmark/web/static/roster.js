// The live roster. The server sends rows as data, and the parts around them as HTML.
import { PATIENCE_MS, SETTLE_MS, listen, see, send, showDialog, toast } from "./rollmark.js";

const element = (id) => document.getElementById(id);
const list = element("roster");
const dialog = element("history");
const filters = [...document.querySelectorAll("[data-filter]")];
const lecture = list.dataset.lecture;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
// The server's own table, so that this search finds what its others do, with no round trip.
const spellings = JSON.parse(element("spellings").textContent);
const plain = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "")
  .replace(/[^ -~]/gu, (letter) => spellings[letter.codePointAt(0)] ?? letter);
const address = (path, student) => `${path}?${new URLSearchParams({ lecture, student })}`;
const complain = (error) => toast(error.message);
const MARKED = ["present", "late", "excused", "absent"];
const OTHERS = "not expected"; // shown only when searched or asked for

const students = new Map(); // by id: { id, name, status, version, settled, text, item, drawn }
const taps = new Map(); // by student: the latest that awaits its answer
const partIds = new Set();
const settling = new WeakMap();
let filter = null;

function badge(text, tone) {
  return Object.assign(document.createElement("span"), { textContent: text, className: tone });
}

function draw(row, announce) {
  const [id, name, status, detail, reason, flags, corrected, version] = row;
  const known = students.get(id);
  const drawn = JSON.stringify(row);
  if (known?.drawn === drawn) return;
  const item = known?.item ?? element("row").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  const settled = Boolean(detail) && !flags.some(([text]) => text.startsWith("Conflict"));
  students.set(id, { id, name, status, version, settled, item, drawn, text: plain(`${name} ${id}`) });

  item.dataset.student = id;
  if (known && known.version !== version && !taps.get(id)?.button) showSaving(item, null);
  item.dataset.status = status;
  part("bdi").textContent = name;
  part(".id").textContent = id;
  part("b").textContent = status[0].toUpperCase() + status.slice(1);
  part("b").className = MARKED.includes(status) ? status : "";
  part(".detail").replaceChildren(
    [detail, reason].filter(Boolean).map((words) => ` · ${words}`).join(""),
    ...(corrected && !reason ? [" · ", badge("add a reason", "hint")] : []),
    ...flags.map(([text, tone]) => badge(text, `badge ${tone}`)),
  );
  part(".marks").ariaLabel = `Mark ${name}`;
  for (const button of part(".marks").children) button.ariaPressed = button.value === status;
  if (announce && known && known.status !== status && MARKED.includes(status) && detail) {
    element("latest").textContent = `${name}: ${status}`;
    item.animate({ background: ["var(--accent-soft)", "transparent"] }, 1800);
  }
}

// Whatever has just come under the finger takes no tap for a moment: it was aimed at something else.
function steadily(change) {
  const places = () => {
    const buttons = [...partIds].flatMap((id) => [...element(id).querySelectorAll("button")]);
    return new Map([...buttons, ...list.children].map((e) => [e, e.getBoundingClientRect()]));
  };
  const before = places();
  change();
  for (const [target, now] of places()) {
    const was = before.get(target);
    if (!now.height || now.bottom < 0 || now.top > innerHeight) continue;
    if (was?.height && Math.hypot(now.top - was.top, now.left - was.left) < 12) continue;
    target.style.pointerEvents = "none";
    clearTimeout(settling.get(target));
    settling.set(target, setTimeout(() => (target.style.pointerEvents = ""), SETTLE_MS));
  }
}

function update(board) {
  Object.keys(board.parts).forEach((id) => partIds.add(id));
  steadily(() => show(board, true));
}

function show({ whole, rows, parts }, announce) {
  const size = students.size;
  const stays = new Set(rows.map(([id]) => id));
  rows.forEach((row) => draw(row, announce));
  const gone = whole ? [...students.keys()].filter((id) => !stays.has(id)) : [];
  gone.forEach((id) => students.delete(id));
  if (gone.length || students.size !== size) {
    const sorted = [...students.values()].sort((a, b) => byName(a.name, b.name));
    list.replaceChildren(...sorted.map(({ item }) => item));
  }
  for (const [id, html] of Object.entries(parts)) fill(element(id), html);
  narrow();
}

// Attempts that are still waiting keep their elements, so that their pictures do not load again.
function fill(part, html) {
  if (part.filledWith === html) return;
  const kept = new Map([...part.querySelectorAll("[data-key]")].map((e) => [e.dataset.key, e]));
  const fresh = document.createElement("template");
  fresh.innerHTML = part.filledWith = html;
  for (const e of fresh.content.querySelectorAll("[data-key]")) {
    e.replaceWith(kept.get(e.dataset.key) ?? e);
  }
  part.replaceChildren(fresh.content);
  showReferences();
}

function showReferences() {
  document.querySelectorAll("[data-references]").forEach(async (figure) => {
    const from = figure.dataset.references;
    delete figure.dataset.references;
    const response = await fetch(from).catch(() => null);
    if (!response?.ok) return;
    for (const [index, src] of (await response.json()).entries()) {
      figure.append(Object.assign(new Image(), { src, alt: `Reference signature ${index + 1}` }));
      figure.hidden = false;
    }
  });
}

function narrow() {
  const words = plain(element("search").value).split(/\s+/);
  const counts = {};
  let shown = 0;
  for (const { status, text, item } of students.values()) {
    const kind = [...MARKED, OTHERS, "counted elsewhere"].includes(status) ? status : "unmarked";
    counts[kind] = (counts[kind] ?? 0) + 1;
    const listed = filter ? filter === kind : kind !== OTHERS || words.some(Boolean);
    const wanted = listed && words.every((word) => text.includes(word));
    if (item.hidden === wanted) item.hidden = !wanted;
    shown += wanted;
  }
  for (const button of filters) {
    button.firstElementChild.textContent = counts[button.dataset.filter] ?? 0;
    button.ariaPressed = button.dataset.filter === filter;
  }
  element("nobody").hidden = shown > 0;
  element("others").hidden = !counts[OTHERS] && filter !== OTHERS;
}

async function showHistory(student) {
  const response = await send(address("/lecture/history", student.id), null, {}, "GET", PATIENCE_MS);
  dialog.innerHTML = await response.text();
  showDialog(dialog);
}

/** Resolves to the student's version afterwards. */
async function sendMark(student, body) {
  const response = await send(address("/lecture/mark", student), body, {}, "POST", PATIENCE_MS);
  return response.headers.get("X-Mark");
}

// A tap shows at once. It carries the version that it saw, so that it cannot overwrite a later one.
async function tap({ id, name, version, item }, button) {
  const earlier = taps.get(id);
  const attempt = (mark) =>
    sendMark(id, new URLSearchParams({ status: button.value, seen: JSON.stringify({ mark }) }));
  const answer = attempt(version).catch(async (error) => {
    const own = error.newer && error.newer.mark === await earlier?.answer.catch(() => null);
    if (own && taps.get(id)?.answer === answer) return attempt(error.newer.mark);
    throw error;
  });
  taps.set(id, { button, answer });
  showSaving(item, button);
  const [saved, error] = await answer.then((mark) => [mark], (failure) => [null, failure]);
  if (taps.get(id).answer !== answer) return; // a later tap has taken its place
  taps.get(id).button = null;
  const isBehind = students.get(id)?.version === version && saved !== version && !error?.newer;
  showSaving(item, null, isBehind && `${button.textContent}: ${error ? "not confirmed" : "saved"}`);
  if (error) toast(error.newer ? error.message : `${name}: ${error.message}`);
}

function showSaving(item, pressed, note = "") {
  for (const button of item.querySelector(".marks").children) button.ariaBusy = button === pressed;
  item.querySelector(".saving").textContent = pressed ? "Saving…" : note || "";
}

list.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const student = button && students.get(button.closest("li").dataset.student);
  if (!student) return;
  if (button.matches(".who")) return showHistory(student).catch(complain);
  const waiting = taps.get(student.id)?.button;
  const unsure = student.item.querySelector(".saving").textContent;
  const stands = button.value === student.status && student.settled && !unsure;
  if (button !== waiting && !stands) tap(student, button);
});

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  const fields = new FormData(form);
  if (event.submitter?.value === "clear") {
    fields.set("status", "clear");
    if (fields.get("reason") === form.elements.reason.defaultValue) fields.delete("reason");
  }
  form.ariaBusy = "true";
  try {
    await sendMark(form.dataset.student, fields);
    dialog.close();
  } catch (error) {
    if (error.newer) see(form, error.newer);
    complain(error);
  }
  form.ariaBusy = null;
});

async function post(button) {
  const { post: to, ask, seen = button.form?.elements.seen?.value } = button.dataset;
  if (button.ariaBusy || (ask && !confirm(ask))) return;
  button.ariaBusy = "true";
  await send(to, seen && new URLSearchParams({ seen }), {}, "POST", PATIENCE_MS).catch(complain);
  setTimeout(() => (button.ariaBusy = null), SETTLE_MS);
}

document.addEventListener("click", ({ target }) => {
  const poster = target.closest("[data-post]");
  if (poster) post(poster);
  const chosen = target.closest("[data-filter]")?.dataset.filter;
  if (!chosen) return;
  filter = filter === chosen ? null : chosen;
  narrow();
});

element("search").addEventListener("input", narrow);
show(JSON.parse(element("first-roster").textContent), false);
showReferences();
listen(`/lecture/events?${new URLSearchParams({ lecture })}`, { roster: update }, (connected) => {
  element("offline").hidden = connected;
  list.dataset.live = connected;
});
