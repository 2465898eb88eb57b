"""Running MMDetection's DETR, and keeping the features that its own inference drops."""

import re
from pathlib import Path

import torch
from torch import Tensor
from torchvision.ops import box_convert

from hoibench.errors import UserError
from hoibench.extractors.mmdetection import build_detector
from hoibench.extractors.networks import freeze, load_weights, read_weights, to_input
from hoibench.structures.annotations import View
from hoibench.structures.features import Detections
from hoibench.structures.vocabulary import COCO_BY_ID, NO_OBJECT, Vocabulary, canonical

CONFIG = "detr/detr_r50_8xb2-150e_coco.py"

# The hub's names → MMDetection's, applied in order.
RENAMES = [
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


class DetrNetwork:
    appearance_width = 256
    map_channels = 2048

    def __init__(self, weights: Path, vocabulary: Vocabulary, device: torch.device) -> None:
        known = [canonical(name) for name in COCO_BY_ID]
        in_use = {obj for obj, _ in vocabulary.class_names} - {NO_OBJECT}
        if unknown := sorted(name for name in in_use if canonical(name) not in known):
            raise UserError(f"The detector cannot find these objects: {', '.join(unknown)}.")
        labels = [vocabulary.object_index.get(name, -1) for name in known]
        self.label_of_row = torch.tensor(labels, device=device)
        self.device = device
        self.model = build_detector(CONFIG, {"model.bbox_head.num_classes": len(COCO_BY_ID)})
        load_weights(self.model, _from_hub_layout(read_weights(weights)), weights)
        freeze(self.model, device)

    def __call__(self, view: View) -> Detections:
        from mmdet.structures import DetDataSample

        width, height = view.size
        shape = {"img_shape": (height, width), "batch_input_shape": (height, width)}
        maps = self.model.backbone(to_input(view.pixels, self.device))
        decoded = self.model.forward_transformer(
            self.model.neck(maps), [DetDataSample(metainfo=shape)]
        )
        queries = decoded["hidden_states"][-1:]  # (1, 1, 100, D) of the last layer
        logits, boxes = (output[0, 0] for output in self.model.bbox_head(queries))
        scores, rows = logits.softmax(-1)[:, :-1].max(-1)  # the last row is "no object"
        boxes = box_convert(boxes, "cxcywh", "xyxy") * boxes.new_tensor([width, height] * 2)
        labels = self.label_of_row[rows]
        kept = labels >= 0
        return Detections(boxes[kept], scores[kept], labels[kept], queries[0, 0, kept], maps[-1][0])


def _from_hub_layout(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for key, tensor in weights.items():
        for pattern, replacement in RENAMES:
            key = re.sub(pattern, replacement, key)
        renamed[key] = tensor
    for key in [key for key in renamed if ".q_proj." in key]:
        parts = [key.replace(".q_proj.", f".{part}_proj.") for part in "qkv"]
        if all(part in renamed for part in parts):
            renamed[key.replace("q_proj.", "in_proj_")] = torch.cat([*map(renamed.pop, parts)])
    return renamed
