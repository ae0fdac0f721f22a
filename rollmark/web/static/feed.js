// Makes this browser a station's camera. Frames and input go to the kiosk in one ordered run of
// messages, each with the time at which it happened. A message that fails ends the run.

const SIDE_PX = 640;
const QUALITY = 0.7;
const FRAME_MS = { watching: 1000 / 15, empty: 250, closed: Infinity };
const HEARTBEAT_MS = { watching: 100, empty: 400, closed: 400 };
const STALE_MS = 1000; // the kiosk would drop an older frame
const CUT_MS = 3000; // and has given up on a link that was silent this long
const RETRY_MS = 500;
const CAMERA_RETRY_MS = 5000;

const bytesOf = (dataUrl) => {
  const text = atob(dataUrl.slice(dataUrl.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
};

export class Feed {
  link = null;
  #wanted = false;
  #pace = "closed";
  #arrowSince = Infinity;
  #waiting = [];
  #wake = () => {};
  #canvas = document.createElement("canvas");
  #frameDue = 0;
  #pictureAt = -Infinity;
  #askedAt = -Infinity;
  #asking = false;

  /** `onChange()` is called when the link or the camera comes or goes. */
  constructor(url, video, onChange) {
    Object.assign(this, { url, video, onChange });
    addEventListener("pagehide", () => this.#leave());
    this.#run();
  }

  get hasCamera() {
    return Boolean(this.video.srcObject?.active);
  }

  /** Follows the screen. `link`: be the station. `camera`: keep the camera on. */
  follow(screen, { link, camera }) {
    this.#wanted = link;
    const busy = screen.face_in_view || !["idle", "result"].includes(screen.phase);
    this.#pace = screen.phase === "closed" ? "closed" : busy ? "watching" : "empty";
    this.#arrowSince = screen.cue ? Math.min(this.#arrowSince, performance.now()) : Infinity;
    if (camera && performance.now() - this.#askedAt > CAMERA_RETRY_MS) this.startCamera();
    if (!camera) this.#stopCamera();
  }

  /** Resolves to whether there is a camera now. */
  async startCamera() {
    if (this.hasCamera || this.#asking) return this.hasCamera;
    this.#asking = true;
    const wish = { facingMode: "user", width: 640, height: 480, frameRate: 30 };
    const stream = await navigator.mediaDevices?.getUserMedia({ video: wish }).catch(() => null);
    [this.#asking, this.#askedAt] = [false, performance.now()];
    if (!stream) return false;
    this.video.srcObject = stream;
    this.#pictureAt = performance.now();
    this.video.cancelVideoFrameCallback(this.watch);
    this.watch = this.video.requestVideoFrameCallback(this.#onPicture);
    this.onChange();
    return true;
  }

  give(input) {
    this.#add({ at_ms: performance.now(), input });
  }

  #stopCamera() {
    this.video.srcObject?.getTracks().forEach((track) => track.stop());
    this.video.srcObject = null;
  }

  #onPicture = (now, { captureTime, width, height }) => {
    this.watch = this.video.requestVideoFrameCallback(this.#onPicture);
    this.#pictureAt = now;
    const [at, gap] = [captureTime ?? now, FRAME_MS[this.#pace]];
    if (!this.link || gap === Infinity || at < this.#frameDue) return;
    this.#frameDue = Math.max(this.#frameDue, at - gap / 4) + gap;
    const [canvas, scale] = [this.#canvas, Math.min(1, SIDE_PX / Math.max(width, height))];
    [canvas.width, canvas.height] = [this.video.videoWidth * scale, this.video.videoHeight * scale];
    canvas.getContext("2d", { willReadFrequently: true }).drawImage(this.video, 0, 0, canvas.width, canvas.height);
    // Not toBlob, which waits until the browser is idle, and so would stall while someone signs.
    const jpeg = bytesOf(canvas.toDataURL("image/jpeg", QUALITY));
    this.#add({ at_ms: at, frame: jpeg.length, arrow: at >= this.#arrowSince, jpeg });
  };

  #add(happening) {
    this.#waiting.push(happening);
    this.#wake();
  }

  #pause(ms) {
    return new Promise((resolve) => setTimeout((this.#wake = resolve), ms));
  }

  async #run() {
    const mayRun = () => this.#wanted && !document.hidden;
    for (;;) {
      try {
        if (mayRun()) this.#setLink(await this.#post({}));
        while (this.link && mayRun()) {
          if (!this.#waiting.length) await this.#pause(HEARTBEAT_MS[this.#pace]);
          const fresh = this.#waiting.splice(0).filter((each) => each.input || performance.now() - each.at_ms < STALE_MS);
          await this.#post({ link: this.link, happened: fresh.map(({ jpeg, ...rest }) => rest) }, fresh.map(({ jpeg }) => jpeg ?? ""));
        }
      } catch {
        // The kiosk ends any attempt that was under way, and a new link is asked for.
      }
      this.#leave();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  #setLink(link) {
    [this.link, this.#waiting] = [link, []];
    this.onChange();
  }

  /** Saying so lets the next page take over at once. */
  #leave() {
    if (!this.link) return;
    this.#post({ link: this.link, leaving: true }).catch(() => {});
    this.#setLink(null);
  }

  async #post(message, frames = []) {
    const now = performance.now();
    const line = JSON.stringify({ ...message, sent_ms: now, camera: this.hasCamera && now - this.#pictureAt < CUT_MS });
    const response = await fetch(this.url, {
      method: "POST",
      body: await new Blob([line, "\n", ...frames]).arrayBuffer(),
      headers: { "X-CSRF-Token": document.querySelector("meta[name=csrf]")?.content ?? "" },
      keepalive: Boolean(message.leaving),
      signal: AbortSignal.timeout(CUT_MS),
    });
    if (!response.ok) throw new Error(`The kiosk answered ${response.status}.`);
    return response.text();
  }
}
