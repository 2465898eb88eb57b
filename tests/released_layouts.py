"""Made-up weights under the names and shapes of UPT's and PViC's checkpoints."""

import zlib

import torch
from safetensors.torch import load_file
from torchvision.models.swin_transformer import SwinTransformerBlockV2

from hoibench.extractors.detr import COCO_WEIGHTS
from hoibench.resources import fetch
from hoibench.structures.vocabulary import COCO_BY_ID


def noise(name, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(zlib.crc32(name.encode())))


def filled(prefix, layers):
    """`layers` maps a name to the shape of its weight. A norm has one number."""
    weights = {}
    for name, shape in layers.items():
        weight = noise(prefix + name, *shape)
        scaled = 1 + weight / 10 if len(shape) == 1 else weight / weight[0].numel() ** 0.5
        weights[f"{prefix}{name}.weight"] = scaled
        weights[f"{prefix}{name}.bias"] = noise(f"{prefix}{name}.bias", shape[0]) / 10
    return weights


def spatial_head(width):
    return {
        "spatial_head.0": (128, 36),
        "spatial_head.2": (256, 128),
        "spatial_head.4": (width, 256),
    }


def upt(verbs):
    layers = spatial_head(512) | {"box_pair_predictor": (verbs, 1024)}
    for n in range(2):
        own = {"unary": (512, 256), "pairwise": (512, 512), "aggregate": (256, 512), "norm": (256,)}
        own |= {"ffn.ffn.0": (1024, 256), "ffn.ffn.2": (256, 1024), "ffn.norm": (256,)}
        for head in range(8):
            own |= {f"attn.{head}": (1, 192), f"message.{head}": (64, 64)}
        layers |= {f"coop_layer.mod_enc.{n}.{name}": shape for name, shape in own.items()}
    for name in ("attention.query", "attention.key", "attention.value", "output.aggregate"):
        layers[f"comp_layer.attention.{name}"] = (1024, 1024)
    layers |= {"comp_layer.attention.output.norm": (1024,), "comp_layer.ffn.norm": (1024,)}
    layers |= {"comp_layer.ffn.ffn.0": (2048, 1024), "comp_layer.ffn.ffn.2": (1024, 2048)}
    for name, width in {"mbf": 512, "mbf_g": 2048}.items():
        for n in range(16):
            shapes = {1: (32, width), 2: (32, 512), 3: (512, 32)}
            layers |= {f"{name}.fc_{k}.{n}": shape for k, shape in shapes.items()}
    return filled("interaction_head.", layers)


def pvic(verbs):
    matcher = spatial_head(384) | {"ref_anchor_head.0": (256, 256), "ref_anchor_head.2": (2, 256)}
    matcher |= {"mmf.fc1": (384, 512), "mmf.fc2": (384, 384), "mmf.ln1": (384,), "mmf.ln2": (384,)}
    matcher |= {"mmf.mlp.0": (576, 768), "mmf.mlp.2": (384, 576)}
    encoder = dict.fromkeys(["attn.out_proj", "q_proj", "k_proj", "v_proj"], (256, 256))
    encoder |= {"qpos_proj": (256, 512), "kpos_proj": (256, 512), "ln1": (256,), "ln2": (256,)}
    encoder |= {"ffn.0": (1024, 256), "ffn.3": (256, 1024)}
    decoder = {"ffn.0": (1536, 384), "ffn.3": (384, 1536)} | {f"ln{n}": (384,) for n in (1, 2, 3)}
    for block, widths in {
        "q_attn": (384, 384, 384, 1024, 1024),
        "qk_attn": (384, 256, 256, 512, 256),
    }.items():
        decoder[f"{block}.out_proj"] = (384, 384)
        for part, width in zip(("q", "k", "v", "qpos", "kpos"), widths, strict=True):
            decoder[f"{block}_{part}_proj"] = (384, width)
    pyramid = {"inner_blocks.0.0": (256, 2048, 1, 1), "layer_blocks.0.0": (256, 256, 3, 3)}
    weights = filled("ho_matcher.", matcher) | filled("feature_head.fpn.", pyramid)
    weights |= filled("", {"decoder.norm": (384,), "binary_classifier": (verbs, 384)})
    for n in range(2):
        weights |= filled(f"ho_matcher.encoder.layers.{n}.", encoder) | filled(
            f"decoder.layers.{n}.", decoder
        )
    swin = SwinTransformerBlockV2(256, 8, [8, 8], [0, 0])
    block = swin.state_dict() | {
        name: noise(name, *p.shape) / 10 for name, p in swin.named_parameters()
    }
    return weights | {f"feature_head.layers.1.blocks.0.{name}": one for name, one in block.items()}


def detr():
    """The real COCO weights, as a fine-tuned detector with 81 class rows would be saved."""
    names = {
        "model.backbone.conv_encoder.model": "backbone.0.body",
        "model.input_projection": "input_proj",
        "model.query_position_embeddings": "query_embed",
        "decoder.layernorm": "decoder.norm",
        "model.": "transformer.",
        "self_attn_layer_norm": "norm1",
        "encoder_attn_layer_norm": "norm2",
        "encoder_attn": "multihead_attn",
        ".fc": ".linear",
        "class_labels_classifier": "class_embed",
        "bbox_predictor": "bbox_embed",
    }
    weights = {}
    for key, tensor in load_file(fetch(COCO_WEIGHTS)).items():
        for old, new in (
            names | {"final_layer_norm": "norm3" if "decoder" in key else "norm2"}
        ).items():
            key = key.replace(old, new)
        rows = [row for row, name in enumerate([*COCO_BY_ID, "nothing"]) if name != "-"]
        weights[f"detector.{key}"] = tensor[rows] if "class_embed" in key else tensor
    for key in [key for key in weights if "q_proj" in key]:
        parts = [weights.pop(key.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        weights[key.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    return weights


def two_people_and_a_bicycle():
    """Boxes in a 320×256 image, scores, appearance and the backbone's map."""
    boxes = torch.tensor([[20.0, 30, 120, 230], [150, 10, 260, 250], [90, 120, 300, 240]])
    return boxes, torch.tensor([0.9, 0.8, 0.7]), noise("a", 3, 256), noise("m", 2048, 8, 10).relu()
