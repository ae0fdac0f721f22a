// Guided enrolment: the stage, and the lecturer's buttons for each step.

import { send, toast } from "./rollmark.js";
import { runStage } from "./stage.js";

runStage(({ step, lookalikes = [], problem = "" }) => {
  if (!step) return;
  document.getElementById("lookalikes").textContent = lookalikes.map((id) => id ?? "(of another course)").join(", ");
  Object.assign(document.getElementById("problem"), { textContent: problem, hidden: !problem });
  for (const part of document.querySelectorAll("[data-step]")) {
    part.hidden = !part.dataset.step.split(" ").includes(step);
  }
});

for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => send(button.dataset.answer).catch((error) => toast(error.message)));
}
