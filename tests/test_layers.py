import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torchvision.ops import sigmoid_focal_loss

from hoibench.components import Detector
from hoibench.data.demo.rules import VOCABULARY
from hoibench.extractors.proposals import select_proposals
from hoibench.models.layers.attention import Buckets, SelfAttention
from hoibench.models.layers.losses import assign_verbs, focal_loss_with_prior
from hoibench.models.layers.spatial import encode_geometry
from hoibench.structures.annotations import ImageLabels
from hoibench.structures.features import Detections


def propose(boxes, scores, labels, **options):
    found = Detections(torch.tensor(boxes).float(), torch.tensor(scores), torch.tensor(labels))
    return select_proposals(
        found, (100, 100), VOCABULARY, Detector.parse({"name": "detr-r50", **options})
    )


def test_focal_loss_equals_torchvisions_on_the_scores_logit():
    torch.manual_seed(0)
    logits, prior = 3 * torch.randn(200).double(), torch.rand(200).double()
    positive = torch.rand(200) < 0.5
    expected = sigmoid_focal_loss((prior * logits.sigmoid()).logit(), positive.double(), 0.3, 2)
    ours = focal_loss_with_prior(logits, prior, positive, 0.3, 2)
    assert_close(ours, expected, atol=1e-5, rtol=1e-5)


def test_focal_loss_still_pulls_a_saturated_logit_back():
    logits = torch.tensor([200.0, -200.0], requires_grad=True)
    loss = focal_loss_with_prior(logits, torch.ones(2), torch.tensor([False, True]), 0.5, 0.1)
    loss.sum().backward()
    assert_close(logits.grad, torch.tensor([0.5, -0.5]))


def test_geometry_of_a_worked_pair():
    human, obj = torch.tensor([[0.0, 20, 40, 100]]), torch.tensor([[20.0, 10, 80, 40]])
    encoding = encode_geometry(human, obj, torch.tensor([[200.0, 100]]))[0]
    centres, sizes = [0.1, 0.6, 0.25, 0.25], [0.2, 0.8, 0.3, 0.3]
    shape = [0.16, 0.09, 1800 / 3200, 0.5, 2, 400 / 4600]
    terms = [*centres, *sizes, *shape, 30 / 40, 0, 0, 35 / 80]
    assert_close(encoding, torch.tensor(terms + [math.log(term + 1e-10) for term in terms]))


@given(st.lists(st.integers(0, 70), min_size=1, max_size=5).filter(any))
def test_attention_equals_torchs_own_image_by_image(counts):
    torch.manual_seed(0)
    layer, reference = SelfAttention(16, 4, dropout=0), torch.nn.MultiheadAttention(16, 8)
    reference.in_proj_weight.data = torch.eye(16).repeat(3, 1)
    reference.out_proj = layer.output
    tokens, position = torch.randn(sum(counts), 16), torch.randn(sum(counts), 4)
    expected = []
    for x, p in zip(tokens.split(counts), position.split(counts), strict=True):
        if len(x):
            query, key = (
                layer.query(x) + layer.query_position(p),
                layer.key(x) + layer.key_position(p),
            )
            expected.append(layer.norm(x + reference(query, key, layer.value(x))[0]))
    layout = Buckets(torch.repeat_interleave(torch.tensor(counts)))
    assert_close(layer(tokens, position, layout), torch.cat(expected))


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({}, [0.7, 0.9, 0.3, 0.02]),
        ({"min_instances": 0}, [0.7, 0.9, 0.3]),
        ({"min_instances": 0, "score_threshold": 0.5}, [0.7, 0.9]),
        ({"max_instances": 1}, [0.7, 0.9]),
        ({"nms_iou": 0.95}, [0.7, 0.9, 0.8, 0.3]),
    ],
)
def test_proposal_selection(options, scores):
    near, twin, far = [0, 0, 50, 50], [0, 0, 50, 45], [60, 60, 120, 90]
    found = [near, twin, near, far, far], [0.9, 0.8, 0.7, 0.3, 0.02], [1, 1, 0, 1, 2]
    features = propose(*found, **options)
    assert features.scores.tolist() == pytest.approx(scores)
    assert features.pairs.tolist() == [[0, other] for other in range(1, len(scores))]
    assert features.boxes.max() <= 100


def test_a_pair_gets_every_verb_that_both_boxes_match_and_its_object_takes():
    human, thing = [0, 0, 40, 40], [50, 50, 90, 90]
    half, less = [50, 50, 70, 90], [50, 50, 69, 90]
    image = propose([human, half, less, thing], [0.9, 0.8, 0.7, 0.6], [0, 1, 2, 5])
    boxes, pairs = np.array([human, thing], float), np.array([[0, 1], [0, 1]])
    labels = ImageLabels("a", (100, 100), boxes, np.array([0, 1]), pairs, np.array([2, 7]))
    assert assign_verbs(image, labels, VOCABULARY).nonzero().tolist() == [[0, 2], [0, 7]]
