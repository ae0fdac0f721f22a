// A short sound for each outcome, so that a student can walk on without reading, and the lecturer
// hears when somebody needs them. Rising means marked.

const NOTE_S = 0.11;
const NOTES_HZ = {
  present: [784, 1175],
  late: [523, 659, 784],
  "already-marked": [1175, 1175],
  "once-more": [659],
  "try-again": [392, 294],
  "ask-lecturer": [523, 392, 523],
};

let audio;

// A browser plays nothing until its page has been touched.
for (const name of ["pointerup", "keydown"]) {
  addEventListener(name, () => (audio ??= new AudioContext()).resume(), { capture: true });
}

export function play(outcome) {
  if (!audio) return;
  NOTES_HZ[outcome]?.forEach((frequency, n) => {
    const start = audio.currentTime + n * NOTE_S;
    const [tone, volume] = [new OscillatorNode(audio, { frequency, type: "triangle" }), new GainNode(audio, { gain: 0 })];
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.3, start + 0.01).linearRampToValueAtTime(0, start + NOTE_S);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + NOTE_S);
  });
}
