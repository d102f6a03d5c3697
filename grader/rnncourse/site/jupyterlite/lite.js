// Runs before JupyterLite, on each of its pages.
(() => {
  // JupyterLite takes a relative link for a file of its own, and the site's URL is not known
  // until run time. So a notebook's links to the book are made absolute as it is fetched, and they
  // still work in a downloaded copy.
  const bookUrl = new URL("../book/", document.currentScript.src);
  const originalFetch = window.fetch.bind(window);
  window.fetch = async (...request) => {
    const url = String(request[0].url ?? request[0]);
    if (!/\/lite\/files\/\w+\.ipynb(\?|$)/.test(url)) return originalFetch(...request);
    // JupyterLite fetches the site's notebook even to read the student's stored copy. It tolerates
    // an error status but not a network error, which would fail File > Download while offline.
    const response = await originalFetch(...request).catch(
      () => new Response("", { status: 503 }),
    );
    if (!response.ok) return response;
    const link = /\]\(\.\.\/book\/(\w+)\.md/g;
    const text = (await response.text()).replace(link, (_, page) => `](${bookUrl}${page}.html`);
    return new Response(text, { headers: { "Content-Type": "application/json" } });
  };

  // Without a server, JupyterLite shows a blank page.
  if (location.protocol === "file:") {
    addEventListener("DOMContentLoaded", () => {
      document.body.innerHTML =
        "<p style='margin: 2em; font-family: sans-serif'>Exercises cannot run from a page that " +
        "was opened as a file. Run <code>rnncourse serve</code>, and open the address it gives.</p>";
    });
  }
})();
