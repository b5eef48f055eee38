"""Measures what gets dropped when one LLM agent hands work to another."""

from typing import TYPE_CHECKING

from fumble import tap

__all__ = ["Error", "Run", "UsageError", "audit", "open_run", "profile", "tap"]

if TYPE_CHECKING:
    from fumble._api import Run, audit, open_run, profile
    from fumble._binary import Error, UsageError

    __version__: str
else:
    # Every trial of a tapped workflow imports this package, so the rest loads on first use.
    def __getattr__(name):
        if name == "__version__":
            from importlib.metadata import version

            return version("fumble")
        if name in __all__:
            from fumble import _api

            return getattr(_api, name)
        raise AttributeError(f"module 'fumble' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
