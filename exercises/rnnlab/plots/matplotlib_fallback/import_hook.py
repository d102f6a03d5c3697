"""The import hook that makes `import matplotlib` load the fallback."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from rnnlab import browser


def install_fallback() -> None:
    """Make `import matplotlib` load the fallback, only in a browser that has no matplotlib."""
    if not browser.ACTIVE or "matplotlib" in sys.modules or find_spec("matplotlib"):
        return
    from rnnlab.plots.matplotlib_fallback import pyplot

    sys.meta_path.insert(0, _Importer(pyplot.create_modules()))
    if shell := browser.get_ipython_shell():
        shell.register_magic_function(pyplot.run_matplotlib_magic, magic_name="matplotlib")
        shell.register_magic_function(pyplot.run_pylab_magic, magic_name="pylab")


def is_fallback_installed() -> bool:
    """Return whether `import matplotlib` gives the fallback."""
    return any(isinstance(finder, _Importer) for finder in sys.meta_path)


class _Importer(MetaPathFinder, Loader):
    """Imports matplotlib's modules. `modules` maps a module's name to its supported attributes."""

    def __init__(self, modules: dict[str, dict[str, object]]) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        is_matplotlib = name.partition(".")[0] in ("matplotlib", "mpl_toolkits", "pylab")
        is_provided = is_matplotlib or name in self.modules
        return ModuleSpec(name, self, is_package=True) if is_provided else None

    def exec_module(self, module: ModuleType) -> None:
        from rnnlab.plots.matplotlib_fallback.unsupported import Placeholder

        def get_attribute(name: str) -> object:
            parent = module.__name__.removesuffix(".pyplot")  # plt.cm is matplotlib.cm
            if (submodule := f"{parent}.{name}") in self.modules:
                return import_module(submodule)
            return getattr(Placeholder(module.__name__.replace("matplotlib.pyplot", "plt")), name)

        vars(module).update(self.modules.get(module.__name__, {}), __getattr__=get_attribute)
