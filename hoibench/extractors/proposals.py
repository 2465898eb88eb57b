"""Raw detections → the instances and candidate pairs that every head starts from."""

import torch
from torch import Tensor
from torchvision.ops import batched_nms

from hoibench.components import Detector
from hoibench.structures.features import Detections, Features


def select_proposals(
    found: Detections, size: tuple[int, int], person: int, options: Detector
) -> Features:
    """One image's features: humans first, and each human paired with every other instance."""
    device = found.boxes.device
    # NMS in double precision: it shifts each class's boxes apart, which costs float32 its digits.
    ranked = batched_nms(found.boxes.double(), found.scores.double(), found.labels, options.nms_iou)

    def best(group: Tensor) -> Tensor:
        confident = int((found.scores[group] >= options.score_threshold).sum())
        return group[: min(max(confident, options.min_instances), options.max_instances)]

    is_human = found.labels[ranked] == person
    humans = best(ranked[is_human])
    kept = torch.cat([humans, best(ranked[~is_human])])
    sizes = torch.tensor([size], dtype=torch.float32, device=device)
    feature_map = None if found.feature_map is None else found.feature_map[None]
    return Features(
        sizes=sizes,
        boxes=found.boxes[kept].clamp(min=0).minimum(sizes.repeat(1, 2)),
        scores=found.scores[kept],
        labels=found.labels[kept],
        image=torch.zeros_like(kept),
        humans=torch.arange(len(humans), device=device),
        pairs=(~torch.eye(len(humans), len(kept), dtype=torch.bool, device=device)).nonzero(),
        appearance=None if found.appearance is None else found.appearance[kept],
        feature_map=feature_map,
        map_sizes=None if feature_map is None else kept.new_tensor([feature_map.shape[:-3:-1]]),
    )
