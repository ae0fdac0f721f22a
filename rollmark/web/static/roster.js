// The live roster. The server sends rows as data, and the parts around them as HTML.
import { listen, send, toast } from "./rollmark.js";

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

const students = new Map(); // by id: { id, name, status, text, item, drawn }
let filter = null;

function badge(text, tone) {
  return Object.assign(document.createElement("span"), { textContent: text, className: tone });
}

function draw(row, announce) {
  const [id, name, status, detail, reason, flags, corrected] = row;
  const known = students.get(id);
  const drawn = JSON.stringify(row);
  if (known?.drawn === drawn) return;
  const item = known?.item ?? element("row").content.firstElementChild.cloneNode(true);
  const part = (selector) => item.querySelector(selector);
  students.set(id, { id, name, status, item, drawn, text: plain(`${name} ${id}`) });

  item.dataset.student = id;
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

function update({ whole, rows, parts }, announce = true) {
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
    const kind = MARKED.includes(status) ? status : "unmarked";
    counts[kind] = (counts[kind] ?? 0) + 1;
    const wanted = (!filter || filter === kind) && words.every((word) => text.includes(word));
    if (item.hidden === wanted) item.hidden = !wanted;
    shown += wanted;
  }
  for (const button of filters) {
    button.firstElementChild.textContent = counts[button.dataset.filter] ?? 0;
    button.ariaPressed = button.dataset.filter === filter;
  }
  element("nobody").hidden = shown > 0;
}

async function showHistory(student) {
  dialog.innerHTML = await (await send(address("/lecture/history", student.id), null, {}, "GET")).text();
  dialog.querySelector("form").elements.status.value = student.status;
  dialog.showModal();
}

list.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const student = button && students.get(button.closest("li").dataset.student);
  if (!student) return;
  if (button.matches(".who")) return showHistory(student).catch(complain);
  if (button.value === student.status && student.status !== "absent") return;
  const status = new URLSearchParams({ status: button.value });
  send(address("/lecture/mark", student.id), status).catch(complain);
});

dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const saved = send(address("/lecture/mark", form.dataset.student), new FormData(form));
  saved.then(() => dialog.close(), complain);
});

document.addEventListener("click", ({ target }) => {
  const { post, ask } = target.closest("[data-post]")?.dataset ?? {};
  if (post && (!ask || confirm(ask))) send(post).catch(complain);
  const chosen = target.closest("[data-filter]")?.dataset.filter;
  if (!chosen) return;
  filter = filter === chosen ? null : chosen;
  narrow();
});

element("search").addEventListener("input", narrow);
update(JSON.parse(element("first-roster").textContent), false);
showReferences();
listen(`/lecture/events?${new URLSearchParams({ lecture })}`, { roster: update }, (connected) => {
  element("offline").hidden = connected;
  list.dataset.live = connected;
});
