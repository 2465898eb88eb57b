"""Raw detections → the instances and candidate pairs that every head starts from."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad
from torchvision.ops import batched_nms

from hoibench.components import Detector
from hoibench.structures.features import Detections, Features
from hoibench.structures.vocabulary import Vocabulary


def select_proposals(
    found: Detections, size: tuple[int, int], vocabulary: Vocabulary, options: Detector
) -> Features:
    """One image's features: humans first, and each human paired with every other instance."""
    device = found.boxes.device
    if options.untrained and len(found.boxes):
        found = _with_people(found, vocabulary.person)
    # NMS in double precision: it shifts each class's boxes apart, which costs float32 its digits.
    ranked = batched_nms(found.boxes.double(), found.scores.double(), found.labels, options.nms_iou)

    def best(group: Tensor, threshold: float | None = None) -> Tensor:
        least = options.score_threshold if threshold is None else threshold
        confident = int((found.scores[group] >= least).sum())
        return group[: min(max(confident, options.min_instances), options.max_instances)]

    is_human = found.labels[ranked] == vocabulary.person
    humans = best(ranked[is_human], options.human_threshold)
    kept = torch.cat([humans, best(ranked[~is_human])])
    if vocabulary.absent is not None and options.no_object_instance:
        kept = torch.cat([kept, kept.new_tensor([len(found.boxes)])])
        found = _with_absent_object(found, size, vocabulary.absent)
    sizes = torch.tensor([size], dtype=torch.float32, device=device)
    boxes = found.boxes[kept]
    feature_map = None if found.feature_map is None else found.feature_map[None]
    return Features(
        sizes=sizes,
        boxes=boxes.clamp(min=0).minimum(sizes.repeat(1, 2)) if options.clip_boxes else boxes,
        scores=found.scores[kept],
        labels=found.labels[kept],
        image=torch.zeros_like(kept),
        humans=torch.arange(len(humans), device=device),
        pairs=(~torch.eye(len(humans), len(kept), dtype=torch.bool, device=device)).nonzero(),
        appearance=None if found.appearance is None else found.appearance[kept],
        feature_map=feature_map,
        map_sizes=None if feature_map is None else kept.new_tensor([feature_map.shape[:-3:-1]]),
    )


def _with_absent_object(found: Detections, size: tuple[int, int], label: int) -> Detections:
    """One more instance, as large as the image, whose pairs stand for actions without an object."""
    return Detections(
        torch.cat([found.boxes, found.boxes.new_tensor([[0, 0, *size]])]),
        pad(found.scores, (0, 1), value=1),
        pad(found.labels, (0, 1), value=label),
        None if found.appearance is None else pad(found.appearance, (0, 0, 0, 1)),
        found.feature_map,
    )


def _with_people(found: Detections, person: int) -> Detections:
    """An untrained detector seldom finds a confident person, and no pair would try the plumbing."""
    labels = found.labels.clone()
    labels[::2] = person
    return replace(found, labels=labels, scores=found.scores / found.scores.max().clamp(min=1e-9))
