// The module federation container through which JupyterLite loads this extension. It is written
// by hand so that building the site needs no Node.
(() => {
  const containerUrl = document.currentScript.src;
  let sharedScope;

  async function importShared(packageName) {
    const [provider] = Object.values(sharedScope[packageName]);
    return (await provider.get())();
  }

  (window._JUPYTERLAB ??= {}).rnncourse = {
    init(scope) {
      sharedScope = scope;
    },
    async get(modulePath) {
      const { createPlugins } = await import(new URL(modulePath, containerUrl));
      const plugins = await createPlugins(importShared);
      return () => plugins;
    },
  };
})();
