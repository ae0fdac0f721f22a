// Open enrolment on the door screen: a number, then the notice and the student's agreement.

import { send, toast } from "./rollmark.js";

const dialog = document.getElementById("agreement");
const form = dialog.querySelector("form");
const choices = document.querySelector("#keypad .choices");
const ask = (newcomer) => send(form.dataset.address, newcomer).then((response) => response.json(), (error) => void toast(error.message));

/** Finds whose number this is, or offers the numbers that end so. */
export async function findNewcomer(number) {
  const found = await ask({ number });
  choices.replaceChildren(...(found?.choices ?? []).map((choice) =>
    Object.assign(document.createElement("button"), { type: "button", textContent: choice, onclick: () => findNewcomer(choice) })));
  if (!found?.number) return;
  choices.closest("dialog").close();
  form.reset();
  form.dataset.number = found.number;
  dialog.querySelector("h2").textContent = `${found.name} · ${found.number}`;
  dialog.showModal();
  dialog.querySelector(".prose").scrollTo(0, 0);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await ask({ number: form.dataset.number, purposes: new FormData(form).getAll("purposes") })) dialog.close();
});
choices.closest("dialog").addEventListener("close", () => choices.replaceChildren());
dialog.addEventListener("close", () => document.activeElement.blur());
