// Puts a card's true number into the field, where this computer's layout has garbled it.

import { watchKeys } from "./reader.js";

const field = document.querySelector("input[name=card]");
if (field) {
  watchKeys(field, (_, line, card) => {
    if (!card) return;
    const digits = (text) => text.replace(/\D/g, "");
    const garbled = digits(card.shown) !== digits(card.pressed) || /[^ -~]/.test(card.shown);
    if (garbled) field.value = card.pressed;
  });
}
