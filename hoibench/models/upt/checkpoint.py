"""The names in UPT's checkpoints → ours."""

from functools import partial
from pathlib import Path

import torch

from hoibench.models.released import join_lists, read_head
from hoibench.weights import Weights

RENAMES = [
    (r"^interaction_head\.", ""),
    (r"^box_pair_predictor\.", "classifier."),
    (r"^spatial_head\.", "spatial.mlp."),
    (r"^coop_layer\.mod_enc\.", "cooperative."),
    (r"\.attn\.", ".attention."),
    (r"^comp_layer\.attention\.attention\.", "competitive."),
    (r"^comp_layer\.attention\.output\.aggregate\.", "competitive.output."),
    (r"^comp_layer\.attention\.output\.", "competitive."),
    (r"^comp_layer\.", ""),
    (r"ffn\.ffn\.0\.", "feed_forward.mlp.0."),
    (r"ffn\.ffn\.2\.", "feed_forward.mlp.3."),
    (r"ffn\.norm\.", "feed_forward.norm."),
    (r"^mbf\.", "fusion.pair."),
    (r"^mbf_g\.", "fusion.scene."),
    (r"\.fc_1\.", ".first."),
    (r"\.fc_2\.", ".second."),
    (r"\.fc_3\.", ".output."),
]


def read_upt(path: Path) -> Weights:
    """UPT keeps a list of small layers for the heads and for the branches; we keep one tensor."""
    weights = join_lists(read_head(path, RENAMES), r"\.(?:first|second)\.(\d+)", torch.cat)
    weights = join_lists(weights, r"\.output\.(\d+)\.weight", partial(torch.cat, dim=1))
    return join_lists(weights, r"\.(?:output|attention|message)\.(\d+)", torch.stack)
