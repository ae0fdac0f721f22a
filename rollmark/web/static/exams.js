// Sends a folder one student at a time, and shows how far it has come.

import { send } from "./rollmark.js";

const AT_ONCE = 2;
const MOST_STRAYS = 5;
const FAILURES_TO_STOP = 5; // in a row: the fault is then not in one student's files

for (const form of document.querySelectorAll("form[data-kind]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    button.disabled = true;
    form.querySelector("[data-notes]").replaceChildren();
    await run(form).catch((error) => note(form, error.message, "bad"));
    button.disabled = false;
  });
}

function note(form, textContent, tone = "warn") {
  const properties = { textContent, className: `banner ${tone}` };
  form.querySelector("[data-notes]").append(Object.assign(document.createElement("p"), properties));
}

async function run(form) {
  const { kind, course } = form.dataset;
  const query = new URLSearchParams({ course, kind, exam: form.elements.exam?.value.trim() ?? "" });
  const inside = (file) => file.webkitRelativePath.replace(/^[^/]*\//, "");
  const files = new Map([...form.elements.folder.files].map((file) => [inside(file), file]));
  const listing = [...files].map(([name, { size, lastModified }]) => ({ name, size, modified_ms: lastModified }));
  const plan = await (await send(`/exams/plan?${query}`, listing)).json();
  if (plan.strays.length) {
    const names = plan.strays.slice(0, MOST_STRAYS).join(", ");
    const more = plan.strays.length > MOST_STRAYS ? ` and ${plan.strays.length - MOST_STRAYS} more` : "";
    note(form, `Left out, since the name starts with no student's id: ${names}${more}`);
  }

  const bar = form.querySelector("progress");
  const status = form.querySelector("[role=status]");
  const total = plan.done + plan.waiting.length;
  let done = plan.done, failures = 0;
  const show = () => {
    Object.assign(bar, { hidden: false, max: total, value: done });
    status.textContent = `${kind === "scripts" ? "Checked" : "Enrolled"} ${done} of ${total}.`;
  };

  async function work() {
    while (plan.waiting.length && failures < FAILURES_TO_STOP) {
      const names = plan.waiting.shift();
      const body = new FormData(form);
      body.delete("folder");
      for (const name of names) {
        body.append("files", files.get(name), name);
        body.append("modified_ms", files.get(name).lastModified);
      }
      try {
        const { notes, skipped } = await (await send(`/exams/${kind}?${query}`, body)).json();
        for (const text of notes) note(form, `${names[0]}: ${text}`);
        if (!skipped) done += 1;
        failures = 0;
      } catch (error) {
        note(form, `${names[0]}: ${error.message}`, "bad");
        failures += 1;
      }
      show();
    }
  }
  show();
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  if (plan.waiting.length) note(form, "Stopped, since several in a row failed.", "bad");
  if (kind !== "scripts" || !done) return;
  const href = `/exams/results?${query}`;
  if (!form.querySelector(".banner")) return location.assign(href);
  status.append(" ", Object.assign(document.createElement("a"), { href, textContent: "See the results" }));
}
