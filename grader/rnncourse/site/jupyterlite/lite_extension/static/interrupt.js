// JupyterLite's interrupt only cancels queued cells. Interrupting running Python needs a
// SharedArrayBuffer, and so response headers that a static host does not send.
import { showDialog } from "./dialogs.js";

const RESTART_LABEL = "Restart Python";

export function offerRestartOnInterrupt(app) {
  app.commands.commandExecuted.connect((_, { id }) => {
    if (!["notebook:interrupt-kernel", "console:interrupt-kernel"].includes(id)) return;
    const session = app.shell.currentWidget?.sessionContext;
    if (session?.session?.kernel?.status !== "busy") return;
    const closeDialog = showDialog(
      "Stop the running cell?",
      "In the browser, only a restart of Python stops a cell. Your code and text are kept. " +
        "Variables are lost, so run the cells above it again afterwards.",
      [RESTART_LABEL, "Keep running"],
      { onClick: (label) => label === RESTART_LABEL && session.restartKernel() },
    );
    session.statusChanged.connect(function onStatusChanged(_, status) {
      if (status === "busy") return;
      session.statusChanged.disconnect(onStatusChanged);
      closeDialog();
    });
  });
}
