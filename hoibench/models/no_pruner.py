"""The default `pruner`."""

from hoibench.components import Pruning


class NoPruner(Pruning):
    """Keeps every pair."""
