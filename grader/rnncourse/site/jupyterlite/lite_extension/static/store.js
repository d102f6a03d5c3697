// Saves and renames that never discard a version of a document.
import { showDialog } from "./dialogs.js";

export class DocumentStore {
  #contents;
  #storage;
  #journalPrefix;

  /**
   * `contents` is JupyterLab's contents manager. `storage` is the store behind it, which holds
   * only the student's files, without the site's blank notebooks.
   */
  constructor(site, contents, storage) {
    this.#contents = contents;
    this.#storage = storage;
    this.#journalPrefix = `rnncourse:journal:${site}`;
    contents.fileChanged.connect((_, { type, oldValue }) => {
      if (type === "delete") localStorage.removeItem(this.#journalPrefix + oldValue.path);
    });
  }

  /** Take over the saving of `context`, JupyterLab's object for an open document. */
  manageContext(context) {
    // JupyterLab starts an autosave while the previous save is still in progress, and takes that
    // save's write for another program's: "File Changed". So operations run one at a time.
    let queue = Promise.resolve();
    const enqueue = (operation) => (queue = queue.then(operation, operation));
    const [save, rename] = [context.save.bind(context), context.rename.bind(context)];

    context.save = () =>
      enqueue(async () => {
        await context.ready;
        await this.#copyIfChanged(context.path, createSnapshot(context));
        context.lastModifiedCheckMargin = Infinity; // disables the dialog, which loses a version
        await save();
        updateJournal(false);
      });
    context.rename = (name) =>
      enqueue(async () => {
        await this.#assertAbsent(context.path.replace(/[^/]*$/, () => name), context.path);
        await rename(name);
      });

    // A write to IndexedDB is asynchronous and is dropped with the tab. One to localStorage is not.
    let journalKey = null;
    const updateJournal = (create) => {
      if (!create && !journalKey) return;
      if (journalKey) localStorage.removeItem(journalKey);
      journalKey = null;
      if (context.isDisposed || !context.isReady || !context.model.dirty) return;
      try {
        journalKey = this.#journalPrefix + context.path;
        localStorage.setItem(journalKey, JSON.stringify(createSnapshot(context)));
      } catch (error) {
        // Over the quota. JupyterLab still asks before closing a tab with unsaved changes.
        console.warn(`Could not journal ${context.path}`, error);
      }
    };
    addEventListener("beforeunload", () => updateJournal(true));
    addEventListener("pagehide", () => updateJournal(true));
    document.addEventListener("visibilitychange", () => {
      updateJournal(true);
      if (journalKey) context.save(); // a hidden tab's autosave timer is throttled
    });
  }

  listJournalPaths() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#journalPrefix));
    return keys.map((key) => key.slice(this.#journalPrefix.length));
  }

  /** Save the changes that a closed tab had not saved. The caller holds the lock on `path`. */
  async recoverJournal(path) {
    const snapshot = JSON.parse(localStorage.getItem(this.#journalPrefix + path));
    if (!snapshot) return;
    await this.#copyIfChanged(path, snapshot);
    await this.#contents.save(path, snapshot.model);
    localStorage.removeItem(this.#journalPrefix + path);
  }

  /** JupyterLite renames over an existing file. On a 409, the file browser asks first. */
  rejectOverwritingRename(documentManager) {
    const rename = documentManager.rename.bind(documentManager);
    documentManager.rename = async (oldPath, newPath) => {
      await this.#assertAbsent(newPath, oldPath);
      return rename(oldPath, newPath);
    };
  }

  async #assertAbsent(newPath, oldPath) {
    if (newPath === oldPath) throw new Error(`${newPath} already has that name.`);
    if (await this.#storage.getItem(newPath)) {
      const error = new Error(`${newPath} already exists. Choose another name.`);
      throw Object.assign(error, { response: { status: 409 } });
    }
  }

  /** Copy the stored `path` if it has changed since `snapshot` was loaded, as by an upload. */
  async #copyIfChanged(path, snapshot) {
    const stored = await this.#storage.getItem(path);
    if (!stored || stored.last_modified === snapshot.lastModified) return;
    if (JSON.stringify(stored.content) === JSON.stringify(snapshot.model.content)) return;
    const copy = await this.#contents.copy(path, path.replace(/\/?[^/]*$/, ""));
    showDialog(
      "Both versions were kept",
      `${path} was changed outside this tab. That version is now ${copy.path}, under ` +
        `File > Open. This tab's version is saved as ${path}.`,
      ["OK"],
    );
  }
}

/** The document's current content, and the modification time of the version it started from. */
function createSnapshot({ model, contentsModel }) {
  const content = model.cells
    ? { type: "notebook", format: "json", content: model.toJSON() }
    : { type: "file", format: "text", content: model.toString() };
  return { model: content, lastModified: contentsModel.last_modified };
}
