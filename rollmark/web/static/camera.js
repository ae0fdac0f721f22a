// Shows the picture as the chosen setting would have it, and finds that setting from a person's head.

import { send } from "./rollmark.js";

const PATIENCE_MS = 20000;
const SETTLE_MS = 1000; // to read the instruction
const TURNED = 0.07; // of the nose, in eye spans: about fifteen degrees
const AGREEING = 3; // sightings in a row

const { rotation, mirrored } = document.getElementById("mount").elements;
const [find, finding] = ["find", "finding"].map((id) => document.getElementById(id));
const picture = document.querySelector(".viewfinder img");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function showChoice() {
  if (picture) picture.style.transform = `scaleX(${mirrored.checked ? 1 : -1}) rotate(${rotation.value}deg)`;
}

/** Says what to do, and waits for several sightings of which `tell` says the same. */
async function watch(instruction, query, tell, failure) {
  finding.textContent = instruction;
  await pause(SETTLE_MS);
  let run = [];
  for (const until = Date.now() + PATIENCE_MS; Date.now() < until; await pause(100)) {
    const stance = await (await send(`/settings/camera/stance${query}`, null, {}, "GET")).json();
    const told = "nose" in stance ? tell(stance) : undefined;
    run = told === undefined ? [] : [...run.filter((each) => each.told === told), { ...stance, told }];
    if (run.length === AGREEING) return { told, nose: run.reduce((sum, { nose }) => sum + nose, 0) / AGREEING };
  }
  throw new Error(failure);
}

find.addEventListener("click", async () => {
  find.disabled = true;
  try {
    const straight = await watch("Look straight at the camera.", "", (stance) => stance.rotation,
      "No face was seen. Come closer, with the light on your face, and try again.");
    rotation.value = straight.told;
    showChoice();
    const swapped = ({ nose }) => (Math.abs(nose - straight.nose) > TURNED ? nose < straight.nose : undefined);
    const turned = await watch("Turn your head towards your left shoulder, and hold it there.", `?rotation=${straight.told}`, swapped,
      "No turn was seen. Try again, or set left and right by the picture.");
    mirrored.checked = turned.told;
    showChoice();
    finding.textContent = "Found. Press Save to use it.";
  } catch (error) {
    finding.textContent = error.message;
  }
  find.disabled = false;
});

document.getElementById("mount").addEventListener("change", showChoice);
showChoice();
if (picture) addEventListener("load", () => (picture.src = picture.dataset.stream)); // it never ends
