// Modal dialogs. JupyterLab's own cannot be made undismissable, and queue behind one another.

/**
 * Show `title` and `message` as text, with a button for each of `labels`; the first has the focus.
 * `onClick(label)` runs on a click. Unless `dismissible` is false, a click or Escape closes the
 * dialog. Returns a function that closes it.
 */
export function showDialog(title, message, labels, { onClick, dismissible = true } = {}) {
  const dialog = createElement("dialog", "", "max-width: 32em; padding: 1.5em; line-height: 1.5");
  dialog.style.cssText += `border: 1px solid gray; font-family: var(--jp-ui-font-family, sans-serif);
    background: var(--jp-layout-color1, white); color: var(--jp-ui-font-color0, black)`;
  dialog.setAttribute("aria-label", title);
  dialog.append(createElement("h2", title, "margin-top: 0"), createElement("p", message, ""));
  for (const label of labels) {
    const button = createElement("button", label, "font: inherit; padding: 0.4em 1em");
    button.style.marginRight = "1em";
    button.onclick = () => {
      if (dismissible) dialog.close();
      onClick?.(label);
    };
    dialog.append(button);
  }
  dialog.onkeydown = (event) => event.stopPropagation(); // to the notebook's shortcuts
  dialog.onclose = () => (dismissible ? dialog.remove() : dialog.isConnected && dialog.showModal());
  document.body.append(dialog);
  dialog.showModal();
  return () => dialog.remove();
}

function createElement(tagName, text, style) {
  return Object.assign(document.createElement(tagName), { textContent: text, style });
}
