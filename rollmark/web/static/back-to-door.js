// On the kiosk's one tab, a page that nobody has logged in to gives way to the door screen again.

import { asInput, watchKeys } from "./reader.js";

const IDLE_MS = location.pathname === "/login" ? 15000 : 120000;

if (window === top && sessionStorage.getItem("door") !== null && location.pathname !== "/door") {
  const goBack = () => location.replace("/door");
  let timer = setTimeout(goBack, IDLE_MS);
  for (const name of ["pointerdown", "keydown"]) {
    addEventListener(name, () => {
      clearTimeout(timer);
      timer = setTimeout(goBack, IDLE_MS);
    });
  }
  // The next student's card goes to the door. A password that follows a name is no card.
  watchKeys(window, (event, _, card) => {
    const password = event.target.type === "password" && event.target.form.elements.name.value;
    if (!card || password || !/\d/.test(card.pressed)) return;
    event.preventDefault();
    sessionStorage.setItem("card", JSON.stringify(asInput(card.shown, card.pressed)));
    goBack();
  });
}
