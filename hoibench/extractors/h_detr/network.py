"""At test, H-DETR is a two-stage Deformable DETR whose queries' content is learned."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from hoibench.extractors.detr.layouts import read_detector_part
from hoibench.extractors.detr.network import QueryNetwork, coco_classes
from hoibench.extractors.h_detr import HDetr
from hoibench.extractors.mmdet.library import parts_of, read_config
from hoibench.extractors.options import MmdetModel
from hoibench.structures.vocabulary import Vocabulary
from hoibench.weights import Weights, renamed

DETECTIONS = 100
SWIN_L = {
    "type": "SwinTransformer",
    "embed_dims": 192,
    "depths": [2, 2, 18, 2],
    "num_heads": [6, 12, 24, 48],
    "out_indices": (1, 2, 3),
}
RENAMES = [  # the authors' names → MMDetection's, applied in order
    (r"^input_proj\.3\.", "neck.extra_convs.0."),
    (r"^input_proj\.", "neck.convs."),
    (r"^(neck\.\w+\.\d)\.0\.", r"\1.conv."),
    (r"^(neck\.\w+\.\d)\.1\.", r"\1.gn."),
    (r"^transformer\.", ""),
    (r"^enc_output\.", "memory_trans_fc."),
    (r"^enc_output_norm\.", "memory_trans_norm."),
    (r"^pos_trans\.", "pos_trans_fc."),
    (r"^query_embed\.", "query_embedding."),
    (r"^(decoder.*)\.self_attn\.", r"\1.self_attn.attn."),
    (r"^(decoder.*)\.norm1\.", r"\1.norms.1."),  # its norms are not numbered in their order
    (r"^(decoder.*)\.norm2\.", r"\1.norms.0."),
    (r"^(decoder.*)\.norm3\.", r"\1.norms.2."),
    (r"^(encoder.*)\.norm1\.", r"\1.norms.0."),
    (r"^(encoder.*)\.norm2\.", r"\1.norms.1."),
    (r"\.linear1\.", ".ffn.layers.0.0."),
    (r"\.linear2\.", ".ffn.layers.1."),
    (r"^(decoder\.)?class_embed\.", "bbox_head.cls_branches."),
    *(
        (rf"^(decoder\.)?bbox_embed\.(\d)\.layers\.{n}\.", rf"bbox_head.reg_branches.\2.{2 * n}.")
        for n in range(3)
    ),
]


@cache
def _model_class() -> type:
    from mmdet.models import DeformableDETR

    class MixedSelection(DeformableDETR):
        num_queries: int

        def _init_layers(self) -> None:
            super()._init_layers()
            self.query_embedding = nn.Embedding(self.num_queries, self.embed_dims)

        def pre_decoder(self, memory: Tensor, **others: Any) -> Any:
            # A very small image has fewer places to propose than there are queries.
            self.num_queries = min(self.query_embedding.num_embeddings, memory.shape[1])
            for_decoder, for_head = super().pre_decoder(memory, **others)
            for_decoder["query"] = self.query_embedding.weight[None, : self.num_queries]
            return for_decoder, for_head

    return MixedSelection


def _read_weights(path: Path, options: HDetr) -> Weights:
    from mmdet.models.backbones.swin import swin_converter

    weights, prefix = read_detector_part(path), "backbone.0.body."
    body = {
        key.removeprefix(prefix): weights.pop(key) for key in [*weights] if key.startswith(prefix)
    }
    body = (
        renamed(body, [("^", "backbone.")])
        if options.backbone == "resnet50"
        else swin_converter(body)
    )
    if "query_embed.weight" in weights:
        weights["query_embed.weight"] = weights["query_embed.weight"][: options.queries]
    return body | renamed(weights, RENAMES)


class HDetrNetwork(QueryNetwork):
    def __init__(self, options: HDetr, vocabulary: Vocabulary, device: torch.device) -> None:
        config = read_config("deformable-detr-refine-twostage_r50_16xb2-50e_coco")
        path, model = options.weights_file(), config.model
        weights = _read_weights(path, options) if path else None
        classes = coco_classes(len((weights or {}).get("bbox_head.cls_branches.0.bias", ())))
        model.update(type=_model_class(), num_queries=options.queries)
        model.bbox_head.num_classes, model.neck.bias = len(classes), True
        if options.backbone == "swin_large":
            model.backbone, model.neck.in_channels = SWIN_L, [384, 768, 1536]
        for part in parts_of(model):
            if "feedforward_channels" in part:
                part.feedforward_channels = 2048
        super().__init__(MmdetModel(config, weights, classes), path, vocabulary, device)
        self.by_rank = options.features_by_rank

    def detect(self, decoded: dict[str, Any]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        logits, boxes = (output[-1, 0] for output in self.model.bbox_head(**decoded))
        scores, best = logits.sigmoid().flatten().topk(min(DETECTIONS, len(logits)))
        query, row = torch.unravel_index(best, logits.shape)
        states = decoded["hidden_states"][-1, 0]
        return boxes[query], scores, row, states[: len(best)] if self.by_rank else states[query]
