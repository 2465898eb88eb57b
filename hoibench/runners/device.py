"""The device, and the state of torch while a sweep runs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import numpy as np
import torch

from hoibench.config.schema import Runtime
from hoibench.version import __version__

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def choose_device(runtime: Runtime) -> torch.device:
    if runtime.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(runtime.device)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise runtime.mistake("device", f"There is no '{device}': torch sees {count} GPUs.")
    return device


@contextmanager
def reproducible(device: torch.device, runtime: Runtime) -> Iterator[None]:
    """Exact float32, repeatable on the CPU, and the caller's own state put back afterwards."""
    if runtime.optimize:
        _keep_freed_memory()
    deterministic = torch.are_deterministic_algorithms_enabled()
    precision = torch.backends.cudnn.conv.fp32_precision  # type: ignore[attr-defined]
    fills = torch.utils.deterministic.fill_uninitialized_memory  # type: ignore[attr-defined]
    try:
        # Without this, the gradient of an indexed tensor is summed in the threads' order.
        torch.use_deterministic_algorithms(deterministic or device.type == "cpu")
        # That would also fill each new tensor with NaN, which costs a pass over it.
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            yield
    finally:
        torch.use_deterministic_algorithms(deterministic)
        torch.utils.deterministic.fill_uninitialized_memory = fills  # type: ignore[attr-defined]
        torch.backends.cudnn.conv.fp32_precision = precision  # type: ignore[attr-defined]


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and each feature map then faults in anew."""
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**30)


def reseed(device: torch.device, *key: int) -> None:
    """Make torch's next random numbers a function of `key`, whatever other heads have drawn."""
    seed = int(np.random.SeedSequence([len(key), *key]).generate_state(1)[0])
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)


def describe_environment(device: torch.device) -> dict[str, str]:
    on_cpu = f"CPU ({platform.machine()}, {torch.get_num_threads()} threads)"
    libraries = ("torch", "torchvision", "torch-geometric", "open_clip_torch", "numpy", "pillow")
    return {
        "hoibench": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in libraries},
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else on_cpu,
    }
