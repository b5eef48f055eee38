"""Clients for fumble. Use ``from fumble import tap``."""

from fumble import tap

__all__ = ["tap"]
