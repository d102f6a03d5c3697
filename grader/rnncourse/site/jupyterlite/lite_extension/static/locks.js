// At most one tab edits a document. Each tab has its own copy in memory, so two would overwrite
// each other's changes.
import { showDialog } from "./dialogs.js";

const POLL_INTERVAL_MS = 250;
const QUERY_TIMEOUT_MS = 1000;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class DocumentLocks {
  /** Called when another tab asks to edit a document whose lock this tab holds. */
  onTransferRequest = () => {};
  #site;
  #channel;
  #heldPaths = new Set();
  #reportedPaths = new Set();

  /** `site` is JupyterLite's base URL. Sites on one origin have separate storage and locks. */
  constructor(site) {
    this.#site = site;
    this.#channel = new BroadcastChannel(`rnncourse:locks:${site}`);
    this.#channel.onmessage = ({ data: { type, path } }) => {
      if (type === "held") this.#reportedPaths.add(path);
      if (!this.#heldPaths.has(path)) return;
      if (type === "query") this.#channel.postMessage({ type: "held", path });
      if (type === "transfer") this.onTransferRequest();
    };
  }

  /** Wait behind a modal dialog until `path` is locked. Returns a function that releases it. */
  async acquire(path) {
    let release = await this.tryAcquire(path);
    if (release) return release;
    const closeDialog = showDialog(
      "Already open in another tab",
      `${path} is open in another tab of this browser. Continue there, or edit it here: the ` +
        "other tab then saves its changes and stops its Python. If that tab does not respond, " +
        "close it.",
      ["Edit in this tab"],
      { onClick: () => this.#channel.postMessage({ type: "transfer", path }), dismissible: false },
    );
    while (!release) {
      await sleep(POLL_INTERVAL_MS);
      // A background tab must not take the lock from the tab that the student is looking at.
      if (!document.hidden) release = await this.tryAcquire(path);
    }
    closeDialog();
    return release;
  }

  /** Returns a function that releases the lock on `path`, or null if another tab holds it. */
  async tryAcquire(path) {
    const release = await (navigator.locks ? this.#requestWebLock(path) : this.#queryTabs(path));
    if (!release) return null;
    this.#heldPaths.add(path);
    return () => {
      this.#heldPaths.delete(path);
      release();
    };
  }

  #requestWebLock(path) {
    return new Promise((resolve) => {
      navigator.locks.request(`rnncourse:${this.#site}${path}`, { ifAvailable: true }, (lock) =>
        lock ? new Promise((release) => resolve(release)) : resolve(null),
      );
    });
  }

  // Plain http has no Web Locks. A suspended tab misses the query; DocumentStore then keeps both
  // tabs' versions.
  async #queryTabs(path) {
    this.#reportedPaths.delete(path);
    this.#channel.postMessage({ type: "query", path });
    await sleep(QUERY_TIMEOUT_MS);
    return this.#reportedPaths.has(path) ? null : () => {};
  }
}
