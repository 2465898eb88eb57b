"""Benchmark and ablate human-object interaction detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hoibench.components import (
    Clip,
    Dataset,
    Detector,
    LearnedPruner,
    MessagePassing,
    Model,
    Pose,
    Pruner,
)
from hoibench.errors import UserError
from hoibench.options import Needs
from hoibench.registry import register
from hoibench.version import __version__

if TYPE_CHECKING:
    from hoibench.runners.datasets import check_dataset, export_dataset
    from hoibench.runners.evaluate import compare, diagnose, evaluate
    from hoibench.runners.export import export
    from hoibench.runners.fetch import fetch_dataset
    from hoibench.runners.finetune import finetune
    from hoibench.runners.pictures import predict
    from hoibench.runners.planning import plan
    from hoibench.runners.profile import profile
    from hoibench.runners.sweep import RunsFailed, run
    from hoibench.runners.trained import load

__all__ = [
    "Clip",
    "Dataset",
    "Detector",
    "LearnedPruner",
    "MessagePassing",
    "Model",
    "Needs",
    "Pose",
    "Pruner",
    "RunsFailed",
    "UserError",
    "__version__",
    "check_dataset",
    "compare",
    "diagnose",
    "evaluate",
    "export",
    "export_dataset",
    "fetch_dataset",
    "finetune",
    "load",
    "plan",
    "predict",
    "profile",
    "register",
    "run",
]

# Imported on first use, so that `hoibench --help` does not wait for pandas.
_RUNNERS = {
    "profile": "profile",
    "check_dataset": "datasets",
    "export_dataset": "datasets",
    "fetch_dataset": "fetch",
    "finetune": "finetune",
    "load": "trained",
    "predict": "pictures",
    "evaluate": "evaluate",
    "compare": "evaluate",
    "diagnose": "evaluate",
    "export": "export",
    "plan": "planning",
    "run": "sweep",
    "RunsFailed": "sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _RUNNERS:
        raise AttributeError(f"module 'hoibench' has no attribute '{name}'")
    return getattr(import_module(f"hoibench.runners.{_RUNNERS[name]}"), name)
