"""After RPNN (Zhou and Chi, 2019), which has no public code. docs/models.md lists our guesses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, smooth_l1_loss

from hoibench.models.head import StreamHead, prior
from hoibench.models.layers.instances import Instances
from hoibench.models.layers.maps import pool_boxes
from hoibench.models.layers.mlp import classifier, hidden_layers
from hoibench.models.layers.spatial import centres_and_sizes
from hoibench.models.rpnn import Rpnn
from hoibench.structures.features import Features, HeadInputs, Targets

PARTS = {
    "head": range(5),
    "hands": (9, 10),
    "hips": (11, 12),
    "legs": range(13, 17),
}  # COCO's joints
MARGIN = 0.1  # around a part's joints, in heights of the human


def part_boxes(features: Features) -> tuple[Tensor, Tensor]:
    """(N, 5, 4) the whole box and its four parts, and (N, 5) which of them are there."""
    assert features.keypoints is not None
    margin = MARGIN * centres_and_sizes(features.boxes)[1][:, 1:]
    boxes, present = [features.boxes], [torch.ones_like(features.labels, dtype=torch.bool)]
    for joints in PARTS.values():
        points, visible = features.keypoints[:, list(joints)].split([2, 1], 2)
        low = points.where(visible > 0, torch.inf).amin(1) - margin
        high = points.where(visible > 0, -torch.inf).amax(1) + margin
        present.append(visible.flatten(1).any(1))
        boxes.append(torch.cat([low, high], 1).where(present[-1][:, None], features.boxes))
    return torch.stack(boxes, 1), torch.stack(present, 1)


def relative_to(boxes: Tensor, anchors: Tensor) -> Tensor:
    """(…, 4) each → (…, 4): the offset and the log size, in units of the anchor."""
    (centre, size), (anchor_centre, anchor_size) = map(centres_and_sizes, (boxes, anchors))
    return torch.cat([(centre - anchor_centre) / anchor_size, (size / anchor_size).log()], -1)


class PartGraph(nn.Module):
    """One node, refined by attention over the body parts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.place = hidden_layers(4, width, width)
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.update = hidden_layers(2 * width, width)

    def forward(self, node: Tensor, parts: Tensor, places: Tensor, present: Tensor) -> Tensor:
        """(R, d) nodes; their (R, 5, d) parts with (R, 5, 4) places and (R, 5) mask → (R, d)"""
        parts = parts + self.place(places)
        query, mask = self.query(node)[:, None], present[:, None]
        received = scaled_dot_product_attention(query, self.key(parts), parts, mask)[:, 0]
        return self.update(torch.cat([node, received], 1))


class RpnnHead(StreamHead):
    def __init__(self, options: Rpnn, inputs: HeadInputs) -> None:
        super().__init__(inputs.vocabulary)
        width, verbs, self.sigma = options.width, len(inputs.vocabulary.verbs), options.sigma
        self.instances = Instances(inputs, width)
        self.part_kind = nn.Parameter(torch.zeros(1 + len(PARTS), width))
        self.part_appearance = (
            nn.Linear(inputs.map_channels, width) if inputs.map_channels else None
        )
        self.human_graph, self.object_graph = PartGraph(width), PartGraph(width)
        self.human, self.object = classifier(width, width, verbs), classifier(width, width, verbs)
        self.target = nn.Linear(width, 4 * verbs)

    def forward(self, features: Features) -> tuple[dict[str, Tensor], Tensor]:
        """The two streams, and (P, K, 4) how far the object is from where each verb expects it."""
        nodes, (boxes, present) = self.instances(features), part_boxes(features)
        parts = self.part_kind.expand(len(nodes), -1, -1)  # (N, 5, d)
        if self.part_appearance:
            pooled = pool_boxes(
                features, boxes.flatten(0, 1), features.image.repeat_interleave(boxes.shape[1])
            )
            parts = parts + self.part_appearance(pooled).view_as(parts)
        human, obj = features.pairs.T
        humans = self.human_graph(nodes, parts, relative_to(boxes, boxes[:, :1]), present)
        places = relative_to(features.boxes[obj, None], boxes[human])
        objects = self.object_graph(nodes[obj], parts[human], places, present[human])
        streams = {"human": self.human(humans)[human], "object": self.object(objects)}
        return streams, self.target(humans)[human].unflatten(1, (-1, 4)) - places[:, :1]

    def losses(self, features: Features, targets: Targets) -> dict[str, Tensor]:
        streams, misses = self(features)
        misses = misses[targets.verbs]
        place = smooth_l1_loss(misses, torch.zeros_like(misses), reduction="sum")
        return self.stream_losses(streams, features, targets) | {
            "place": place / targets.batch_positives
        }

    def scores(self, features: Features) -> Tensor:
        streams, misses = self(features)
        density = (-misses.square().sum(2) / (2 * self.sigma**2)).exp()
        return (
            prior(features)[:, None]
            * streams["human"].sigmoid()
            * streams["object"].sigmoid()
            * density
        )
