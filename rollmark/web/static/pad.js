// The signature pad on a canvas. Points are [milliseconds, x, y, touching], in widths of the pad.

const BATCH_MS = 80;

export class Pad {
  enabled = false;
  #own = []; // strokes drawn here
  #remote = []; // strokes from a pad that the kiosk reads
  #waiting = [];
  #pointer = null;
  #timer = null;

  constructor(canvas, onPoints) {
    this.canvas = canvas;
    this.onPoints = onPoints;
    new ResizeObserver(() => this.#draw()).observe(canvas);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      // One pointer at a time, so that a resting palm draws nothing; but a pen outranks a palm.
      if (!this.enabled || event.button !== 0) return;
      if (this.#pointer !== null && event.pointerType !== "pen") return;
      if (this.#pointer !== null) this.#lift(event);
      this.#pointer = event.pointerId;
      if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
      this.#own.push([]);
      this.#add([event]);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.pointerId !== this.#pointer) return;
      const coalesced = event.getCoalescedEvents?.() ?? [];
      this.#add(coalesced.length ? coalesced : [event]);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(name, (event) => event.pointerId === this.#pointer && this.#lift(event));
    }
  }

  show(strokes) {
    this.#remote = strokes;
    if (!this.#own.length) this.#draw();
  }

  wipe() {
    [this.#own, this.#remote, this.#waiting, this.#pointer] = [[], [], [], null];
    this.#draw();
  }

  flush() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (this.#waiting.length) this.onPoints(this.#waiting.splice(0));
  }

  #add(events) {
    const box = this.canvas.getBoundingClientRect();
    for (const { clientX, clientY, timeStamp } of events) {
      const point = [(clientX - box.left) / box.width, (clientY - box.top) / box.width];
      this.#own.at(-1).push(point);
      this.#waiting.push([timeStamp, ...point, true]);
    }
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
    this.#draw();
  }

  #lift({ timeStamp }) {
    this.#pointer = null;
    this.#waiting.push([timeStamp, ...this.#own.at(-1).at(-1), false]);
    this.flush();
  }

  #draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const own = this.#own.length > 0;
    const strokes = own ? this.#own : this.#remote;
    // A pad may be taller for its width than this canvas is.
    const lowest = own ? 0 : Math.max(0, ...strokes.flat().map(([, y]) => y));
    const scale = Math.min(canvas.width, (0.95 * canvas.height) / lowest);
    const pen = canvas.getContext("2d");
    pen.strokeStyle = getComputedStyle(canvas).color;
    pen.lineWidth = 3 * devicePixelRatio;
    pen.lineCap = pen.lineJoin = "round";
    for (const stroke of strokes) {
      pen.moveTo(stroke[0][0] * scale, stroke[0][1] * scale);
      for (const [x, y] of stroke) pen.lineTo(x * scale, y * scale);
    }
    pen.stroke();
  }
}
