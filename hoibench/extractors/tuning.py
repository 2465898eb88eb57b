"""Making a frozen network faster by transforming its own modules."""

import copy
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights
from torch.utils._pytree import tree_leaves, tree_map_only
from torchvision.ops import FrozenBatchNorm2d

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def tune_backbone(backbone: nn.Module, device: torch.device) -> None:
    """Fold each BatchNorm into the convolution before it, and work channels-last."""
    if not any(isinstance(one, nn.BatchNorm2d | FrozenBatchNorm2d) for one in backbone.modules()):
        return
    probe = torch.linspace(-2, 2, 3 * 64 * 64, device=device).sin().view(1, 3, 64, 64)
    # A convolution may also feed something else, which its hooks cannot see. So try it on a copy.
    trial = copy.deepcopy(backbone)
    _fold(trial, probe)
    pairs = zip(tree_leaves(trial(probe)), tree_leaves(backbone(probe)), strict=True)
    if all((a - b).abs().max() <= 1e-3 * b.abs().max() for a, b in pairs):
        _fold(backbone, probe)
    backbone.to(memory_format=torch.channels_last)
    backbone.register_forward_pre_hook(
        lambda _, given: given[0].contiguous(memory_format=torch.channels_last)
    )
    backbone.register_forward_hook(
        lambda _, __, maps: tree_map_only(Tensor, Tensor.contiguous, maps), prepend=True
    )


def _fold(network: nn.Module, probe: Tensor) -> None:
    calls: list[tuple[Any, Tensor, Tensor]] = []
    kinds = nn.Conv2d | nn.BatchNorm2d | FrozenBatchNorm2d
    hooks = [
        module.register_forward_hook(
            lambda own, given, output: calls.append((own, given[0], output))
        )
        for module in network.modules()
        if isinstance(module, kinds)
    ]
    network(probe)
    for hook in hooks:
        hook.remove()
    for (conv, _, output), (norm, given, _) in pairwise(calls):
        if isinstance(conv, nn.Conv2d) and not isinstance(norm, nn.Conv2d) and given is output:
            statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
            conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
            norm.forward = lambda x: x


def lower_precision(modules: Iterable[nn.Module], precision: str, device: torch.device) -> None:
    """Each runs under autocast, and still hands on float32."""
    for module in modules if precision in DTYPES else ():

        def forward(*given: Any, inner: Any = module.forward, **named: Any) -> Any:
            with torch.autocast(device.type, DTYPES[precision]):
                return tree_map_only(Tensor, Tensor.float, inner(*given, **named))

        module.forward = forward
