// A card reader presses the keys of a US keyboard, whatever layout this computer is set to.

const READER_GAP_MS = 100; // a reader's keys come faster than this, and a person's slower
const STRAY_MS = 3000; // after this, keys are no longer the start of a number
const SHORTEST_CARD = 4;
const PUNCTUATION = { Minus: "-_", Equal: "=+", Semicolon: ";:", Comma: ",<", Period: ".>", Slash: "/?", Space: "  " };

function onUsKeyboard({ code, key, shiftKey }) {
  const plain = /^(?:Digit|Numpad|Key)(\w)$/.exec(code)?.[1];
  return plain ?? PUNCTUATION[code]?.[Number(shiftKey)] ?? (key.length === 1 ? key : "");
}

/** Some keys, as the layout shows them and as a reader meant them. */
function reading(keys) {
  const shown = keys.map(({ key }) => (key.length === 1 ? key : "")).join("");
  return { shown: shown.slice(-128), pressed: keys.map(onUsKeyboard).join("").slice(-128) };
}

/**
 * Calls `onLine(event, line, card)` at each Enter. `line` is the keys before it, and `card` the
 * last of them if they came as fast as a reader's: so digits left by someone else spoil nothing.
 */
export function watchKeys(target, onLine) {
  let keys = [];
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.timeStamp - keys.at(-1)?.timeStamp > STRAY_MS) keys = [];
    if (event.key === "Backspace") keys.pop();
    if (event.key !== "Enter") return void (onUsKeyboard(event) && keys.push(event));
    const times = [...keys, event].map(({ timeStamp }) => timeStamp);
    const burst = keys.slice(times.findLastIndex((time, n) => !(time - times[n - 1] < READER_GAP_MS)));
    const [line, card] = [reading(keys), burst.length >= SHORTEST_CARD ? reading(burst) : null];
    keys = [];
    onLine(event, line, card);
  }, { capture: true });
}

/** What the door is sent: each reading of the keys, the likeliest first. */
export function asInput(...readings) {
  const [typed, ...others] = new Set(readings.filter((text) => text?.trim()));
  return typed ? { typed, or_else: others.slice(0, 3) } : null;
}
