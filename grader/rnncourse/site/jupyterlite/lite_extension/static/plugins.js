// Connects the other modules to JupyterLite's services.
import { showDialog } from "./dialogs.js";
import { offerRestartOnInterrupt } from "./interrupt.js";
import { DocumentLocks } from "./locks.js";
import { DocumentStore } from "./store.js";

export async function createPlugins(importShared) {
  const packages = [
    "@jupyterlab/coreutils",
    "@jupyterlab/docmanager",
    "@jupyterlab/services",
    "@jupyterlite/apputils",
    "@jupyterlite/services",
  ];
  const [
    { PageConfig },
    { IDocumentManager, IDocumentWidgetOpener },
    { IDefaultDrive },
    { IServiceWorkerManager },
    { DriveContentsProcessor },
  ] = await Promise.all(packages.map(importShared));

  // JupyterLite opens the URL's document only after every plugin's `activate` has resolved.
  return [
    {
      id: "rnncourse:documents",
      autoStart: true,
      requires: [IDocumentManager, IDocumentWidgetOpener, IDefaultDrive],
      async activate(app, documentManager, opener, drive) {
        const site = PageConfig.getBaseUrl();
        const { contents } = app.serviceManager;
        const locks = new DocumentLocks(site);
        const store = new DocumentStore(site, contents, await drive.storage);
        const path = new URLSearchParams(location.search).get("path");
        const isEditor = ["notebooks", "edit"].includes(PageConfig.getOption("notebookPage"));

        store.rejectOverwritingRename(documentManager);
        let releaseLock;
        if (isEditor && path) {
          // Normalised as JupyterLite's opener and drive do, so that one file has one lock.
          const documentPath = contents.normalize(decodeURIComponent(path)).replace(/^\//, "");
          releaseLock = await locks.acquire(documentPath);
          await store.recoverJournal(documentPath);
          opener.opened.connect(function onOpened(_, { context }) {
            opener.opened.disconnect(onOpened);
            store.manageContext(context);
            keepPathInUrl(app, context);
            context.pathChanged.connect(async () => {
              releaseLock();
              releaseLock = await locks.acquire(context.path);
            });
            locks.onTransferRequest = async () => {
              await context.save();
              context.model.dirty = false; // output of a running cell must not block the reload
              location.reload();
            };
          });
          // Exempts the site's storage from eviction, if the browser agrees.
          navigator.storage?.persist?.();
        }
        for (const journalPath of store.listJournalPaths()) {
          const release = await locks.tryAcquire(journalPath);
          if (release) await store.recoverJournal(journalPath).finally(release);
        }
      },
    },
    {
      id: "rnncourse:kernel-files",
      autoStart: true,
      requires: [IServiceWorkerManager, IDocumentWidgetOpener],
      async activate(app, serviceWorkerManager, opener) {
        // A kernel that starts before the service worker is registered never mounts the storage.
        if (navigator.serviceWorker) await serviceWorkerManager.ready.catch(() => {});
        opener.opened.connect((_, { sessionContext }) => {
          if (!sessionContext || serviceWorkerManager.enabled || crossOriginIsolated) return;
          const cause = isSecureContext
            ? "This browser window has no service worker, as in some private modes."
            : "This site is served over http. Ask your instructor for an https address.";
          showDialog(
            "Python cannot use stored files",
            `${cause} Your notebook is saved and can be downloaded, but Python cannot read ` +
              "uploaded files or keep my_answers.py for later exercises.",
            ["Continue"],
          );
        });
        // The kernel caches directory entries. If another tab deleted the file, `getattr` rejects,
        // no reply is sent, and the kernel blocks forever. With a reply, opening gives ENOENT.
        const { getattr } = DriveContentsProcessor.prototype;
        DriveContentsProcessor.prototype.getattr = function (request) {
          return getattr.call(this, request).catch(async () => ({
            ...(await getattr.call(this, { ...request, path: "" })),
            size: 0,
          }));
        };
      },
    },
    { id: "rnncourse:interrupt", autoStart: true, activate: offerRestartOnInterrupt },
  ];
}

/** After a rename, a reload must open the new path. Notebook sets a URL that only a server has. */
function keepPathInUrl(app, context) {
  const url = new URL(location.href);
  const updateUrl = () => {
    url.searchParams.set("path", context.path.replaceAll("%", "%25")); // it is decoded twice
    history.replaceState(history.state, "", url);
  };
  context.pathChanged.connect(updateUrl);
  app.commands.commandExecuted.connect((_, { id, result }) => {
    if (id === "application:rename") result.then(updateUrl);
  });
}
