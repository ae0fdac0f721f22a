// The signature pad on a canvas. Points are [milliseconds, x, y, touching], in widths of the pad.
//
// A pen or a mouse writes at once. A touch writes only once it moves, since it may be a palm; and
// one that turns out to have been a palm's is taken out of the signature again.

const BATCH_MS = 80;
const MOVED_PX = 6;
const PALM_PX = 110; // no fingertip is this wide
const DOT_MS = 300; // a touch that stays longer, and never moves, is resting
const WRITING_WIDTHS = 0.15; // of the pad: further than a palm slides as it settles

const distance = (from, to) => Math.hypot(to[1] - from[1], to[2] - from[2]);
const travelled = ({ points }, since = 0) =>
  points.reduce((sum, point, n) => sum + (n && point[0] > since ? distance(points[n - 1], point) : 0), 0);

export class Pad {
  enabled = false;
  #strokes = []; // of the signature, each { points, touch }
  #contacts = new Map(); // the strokes of all that is on the glass and is not known for a palm
  #remote = []; // strokes from a pad that the kiosk reads
  #waiting = [];
  #anew = false;
  #timer = null;

  /** `onPoints(points, anew)` gets the ink in order. With `anew`, it replaces all before it. */
  constructor(canvas, onPoints) {
    this.canvas = canvas;
    this.onPoints = onPoints;
    new ResizeObserver(() => this.#draw()).observe(canvas);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => this.#land(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, (event) => this.#lift(event));
  }

  show(strokes) {
    this.#remote = strokes;
    if (!this.#strokes.length) this.#draw();
  }

  wipe() {
    [this.#strokes, this.#remote, this.#waiting, this.#anew] = [[], [], [], false];
    this.#contacts.clear();
    this.#draw();
  }

  flush() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (this.#waiting.length || this.#anew) this.onPoints(this.#waiting.splice(0), this.#anew);
    this.#anew = false;
  }

  /** The stroke that is being written, if any is. */
  get #writing() {
    return [...this.#contacts.values()].find((stroke) => this.#strokes.includes(stroke));
  }

  #land(event) {
    const touch = event.pointerType === "touch";
    if (!this.enabled || event.button !== 0) return;
    if (touch && this.#strokes.some((stroke) => !stroke.touch)) return; // the hand that holds the pen
    if (!touch) this.#takeOut([...this.#strokes, ...this.#contacts.values()].filter((stroke) => stroke.touch));
    if (!touch && this.#writing) return;
    if (event.isTrusted) this.canvas.setPointerCapture(event.pointerId);
    const stroke = { points: [], touch };
    this.#contacts.set(event.pointerId, stroke);
    if (!touch) this.#strokes.push(stroke);
    this.#move(event);
  }

  #move(event) {
    const stroke = this.#contacts.get(event.pointerId);
    if (!stroke) return;
    if (stroke.touch && Math.max(event.width, event.height) > PALM_PX) return this.#takeOut([stroke]);
    const box = this.canvas.getBoundingClientRect();
    const coalesced = event.getCoalescedEvents?.() ?? [];
    const points = (coalesced.length ? coalesced : [event]).map(({ timeStamp, clientX, clientY }) =>
      [timeStamp, (clientX - box.left) / box.width, (clientY - box.top) / box.width, true]);
    stroke.points.push(...points);
    if (this.#strokes.includes(stroke)) this.#send(points);
    else if (distance(stroke.points[0], points.at(-1)) * box.width > MOVED_PX) this.#begin(stroke);
  }

  /** Of two touches at once, the one that has lately moved less is the palm. */
  #begin(stroke) {
    const rival = this.#writing;
    const since = Math.max(stroke.points[0][0], stroke.points.at(-1)[0] - DOT_MS);
    const benefit = rival && travelled(rival) > WRITING_WIDTHS ? 4 : 1; // a finger slows at each cusp
    if (rival && benefit * travelled(rival, since) >= travelled(stroke, since)) return this.#takeOut([stroke]);
    const landed = stroke.points[0][0];
    // It lay still under an earlier stroke of the signature, as only the side of a hand does.
    if (this.#strokes.some((other) => other !== rival && other.points[0][0] > landed)) return this.#takeOut([stroke]);
    if (rival) this.#takeOut([rival]);
    this.#strokes.push(stroke);
    this.#send(stroke.points);
  }

  #lift(event) {
    const stroke = this.#contacts.get(event.pointerId);
    if (!stroke) return;
    if (stroke.touch && event.type === "pointercancel") return this.#takeOut([stroke]); // the system saw a palm
    const brief = event.timeStamp - stroke.points[0][0] < DOT_MS;
    if (brief && this.#strokes.length && !this.#writing) this.#begin(stroke); // the dot on an i
    this.#contacts.delete(event.pointerId);
    if (!this.#strokes.includes(stroke)) return;
    stroke.points.push([event.timeStamp, ...stroke.points.at(-1).slice(1, 3), false]);
    this.#send(stroke.points.slice(-1));
    this.flush();
  }

  #takeOut(palms) {
    for (const [id, stroke] of this.#contacts) if (palms.includes(stroke)) this.#contacts.delete(id);
    const kept = this.#strokes.filter((stroke) => !palms.includes(stroke));
    if (kept.length === this.#strokes.length) return;
    [this.#strokes, this.#remote, this.#waiting, this.#anew] = [kept, [], [], true];
    this.#send(kept.flatMap(({ points }) => points));
  }

  #send(points) {
    this.#waiting.push(...points);
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
    this.#draw();
  }

  #draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const own = this.#strokes.length > 0;
    const strokes = own ? this.#strokes.map(({ points }) => points.map(([, x, y]) => [x, y])) : this.#remote;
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
