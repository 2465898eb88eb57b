"""DETR's weights as others save them → MMDetection's names."""

from pathlib import Path

import torch
from torch import Tensor

from hoibench.errors import UserError
from hoibench.weights import read_weights, renamed

# The hub's names → MMDetection's, applied in order.
HUB = [
    (r"^model\.backbone\.conv_encoder\.model\.", "backbone."),
    (r"^model\.input_projection\.", "neck.convs.0.conv."),
    (r"^model\.query_position_embeddings\.", "query_embedding."),
    (r"^model\.decoder\.layernorm\.", "decoder.post_norm."),
    (r"^model\.", ""),
    (r"\.self_attn_layer_norm\.", ".norms.0."),
    (r"\.encoder_attn_layer_norm\.", ".norms.1."),
    (r"^(encoder.*)\.final_layer_norm\.", r"\1.norms.1."),
    (r"^(decoder.*)\.final_layer_norm\.", r"\1.norms.2."),
    (r"\.self_attn\.", ".self_attn.attn."),
    (r"\.encoder_attn\.", ".cross_attn.attn."),
    (r"\.fc1\.", ".ffn.layers.0.0."),
    (r"\.fc2\.", ".ffn.layers.1."),
    (r"^class_labels_classifier\.", "bbox_head.fc_cls."),
    (r"^bbox_predictor\.layers\.0\.", "bbox_head.reg_ffn.layers.0.0."),
    (r"^bbox_predictor\.layers\.1\.", "bbox_head.reg_ffn.layers.1."),
    (r"^bbox_predictor\.layers\.2\.", "bbox_head.fc_reg."),
]

# Those of DETR's own code.
ORIGINAL = [
    (r"^backbone\.0\.body\.", "backbone."),
    (r"^input_proj\.", "neck.convs.0.conv."),
    (r"^query_embed\.", "query_embedding."),
    (r"^transformer\.decoder\.norm\.", "decoder.post_norm."),
    (r"^transformer\.", ""),
    *((rf"\.norm{number}\.", f".norms.{number - 1}.") for number in (1, 2, 3)),
    (r"\.self_attn\.", ".self_attn.attn."),
    (r"\.multihead_attn\.", ".cross_attn.attn."),
    (r"\.linear1\.", ".ffn.layers.0.0."),
    (r"\.linear2\.", ".ffn.layers.1."),
    (r"^class_embed\.", "bbox_head.fc_cls."),
    (r"^bbox_embed\.layers\.0\.", "bbox_head.reg_ffn.layers.0.0."),
    (r"^bbox_embed\.layers\.1\.", "bbox_head.reg_ffn.layers.1."),
    (r"^bbox_embed\.layers\.2\.", "bbox_head.fc_reg."),
]


def read_detector_part(path: Path) -> dict[str, Tensor]:
    """A checkpoint of UPT or PViC holds its detector beside its head."""
    weights = read_weights(path)
    inner = {key: value for key, value in weights.items() if key.startswith("detector.")}
    return renamed(inner, [(r"^detector\.", "")]) or weights


def read_detr(path: Path) -> dict[str, Tensor]:
    weights = read_detector_part(path)
    if "transformer.level_embed" in weights:
        raise UserError(f"{path}: these are H-DETR's weights. Set 'detector: h-detr-swin-l'.")
    if "query_embed.weight" in weights:
        return renamed(weights, ORIGINAL)
    weights = renamed(weights, HUB)
    for key in [key for key in weights if ".q_proj." in key]:
        parts = [key.replace(".q_proj.", f".{part}_proj.") for part in "qkv"]
        if all(part in weights for part in parts):
            weights[key.replace("q_proj.", "in_proj_")] = torch.cat([*map(weights.pop, parts)])
    return weights
