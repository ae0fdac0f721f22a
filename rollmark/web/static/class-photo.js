// Shows a class photo's matches in place of the upload form. The photos are then still at hand, so
// the faces that matched nobody can be shown without the server sending anything of them.

import { send, toast } from "./rollmark.js";
import { fillStudents } from "./students.js";

const AROUND_A_FACE = 0.22;
const element = (id) => document.getElementById(id);
const upload = element("upload");

upload?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (upload.ariaBusy) return;
  upload.ariaBusy = "true";
  const files = [...upload.elements.photos.files];
  try {
    const html = await (await send(upload.action, new FormData(upload))).text();
    const matches = new DOMParser().parseFromString(html, "text/html");
    element("main").replaceWith(matches.getElementById("main"));
    document.title = matches.title;
    scrollTo(0, 0);
    review(files);
  } catch (error) {
    toast(error.message);
  }
  upload.ariaBusy = null;
});

async function review(files) {
  const form = element("names");
  form.addEventListener("change", ({ target }) => {
    agree(form, target);
    count(form);
  });
  fillStudents();
  count(form);
  for (const [number, file] of files.entries()) await drawFaces(number, file);
}

/** A face has one name, and the lists show as ticked whoever a face was named as. */
function agree(form, changed) {
  const face = changed.closest(".face");
  const lists = [...form.querySelectorAll("select")];
  const match = face?.querySelector("input:enabled");
  if (match && changed !== match) match.checked = !changed.value;
  else if (match?.checked) face.querySelector("select").value = "";
  else if (!face && !changed.checked) {
    for (const list of lists) if (list.value === changed.value) list.value = "";
  }
  for (const list of lists) list.name = list.value && "named"; // a form may send only 1,000 fields
  const chosen = new Set(lists.map((list) => list.value));
  for (const box of form.querySelectorAll("input[name=named]")) {
    if (chosen.has(box.value) || box.chosen) box.checked = chosen.has(box.value);
    box.chosen = chosen.has(box.value);
  }
}

function count(form) {
  const controls = [...form.querySelectorAll("input:checked, select")];
  const { size } = new Set(controls.map((each) => each.dataset.student ?? each.value).filter(Boolean));
  element("to-mark").textContent = size;
  element("too-many").hidden = size <= Number(element("too-many").dataset.room);
}

async function drawFaces(number, file) {
  const canvases = document.querySelectorAll(`canvas[data-photo="${number}"]`);
  // A browser that cannot open this kind of photo leaves only the faces' numbers.
  const photo = canvases.length && (await createImageBitmap(file).catch(() => null));
  for (const canvas of canvases) {
    canvas.hidden = !photo;
    if (!photo) continue;
    const [x, y, width, height] = JSON.parse(canvas.dataset.box);
    const side = Math.max(width, height) * (1 + 2 * AROUND_A_FACE);
    const corner = [x + (width - side) / 2, y + (height - side) / 2];
    canvas.getContext("2d").drawImage(photo, ...corner, side, side, 0, 0, canvas.width, canvas.height);
  }
  photo?.close?.();
}
