from dataclasses import replace

import pytest
import torch
from builders import INPUTS, random_image
from torch.testing import assert_close

from hoibench import Detector, Pruner
from hoibench.data.demo.rules import VOCABULARY
from hoibench.extractors.proposals import select_proposals
from hoibench.models.ir_gnn.model import edge_weights, graph_edges
from hoibench.models.ir_gnn.pose import relative_joints
from hoibench.structures.features import Detections, Features, HeadInputs, Targets


def make_pruner(inputs=INPUTS, **options):
    torch.manual_seed(0)
    return Pruner.parse({"name": "ir-gnn", "width": 8, **options}).build(inputs).eval()


def with_pose(image, seed=0):
    joints = 100 * torch.rand(
        len(image.boxes), 17, 3, generator=torch.Generator().manual_seed(seed)
    )
    return replace(image, keypoints=torch.cat([joints[..., :2], joints[..., 2:] > 30], 2))


@pytest.fixture
def worked():
    boxes = torch.tensor([[50.0, 50, 150, 350], [450, 50, 550, 350], [80, 480, 120, 520]])
    found = Detections(boxes, torch.tensor([0.9, 0.85, 0.5]), torch.tensor([0, 0, 1]))
    return select_proposals(found, (600, 800), VOCABULARY, Detector.parse("detr-r50"))


def test_edge_weights_and_pose_of_the_worked_example(worked):
    edges = graph_edges(worked)
    matrix = torch.zeros(3, 3).index_put(tuple(edges.T), edge_weights(worked.boxes, edges)[:, 0])
    assert len(edges) == 6
    assert_close(
        matrix, torch.tensor([[0, 0.428571, 0.571429], [0.555556, 0, 0.444444], [0.625, 0.375, 0]])
    )
    posed = replace(worked, keypoints=torch.tensor([120.0, 260, 1]).expand(3, 17, 3))
    assert_close(relative_joints(posed)[0][1, 0], torch.tensor([0.033333, -0.3]))


@pytest.mark.parametrize(("ranking", "hinge"), [("mean", 0.033333), ("sum", 0.1)])
def test_losses_of_the_worked_example(worked, ranking, hinge):
    head = make_pruner(ranking=ranking)
    head.forward = lambda _: torch.tensor([0.3, 0.7, 0.1, 0.6]).logit()
    verbs = torch.zeros(4, 10, dtype=torch.bool).index_fill(0, torch.tensor(1), True)
    losses = {name: float(x) for name, x in head.losses(worked, Targets(verbs, [verbs])).items()}
    assert losses == pytest.approx({"cross_entropy": 0.447463, "ranking": hinge}, abs=1e-6)


@pytest.mark.parametrize("off", [None, "attention", "distance_weights", "node_update"])
def test_the_graph_equals_its_equations_node_by_node(off):
    head, image = make_pruner(pose=False, **({off: False} if off else {})), random_image(0)
    nodes, updated = head.instances(image), []
    centres = (image.boxes[:, :2] + image.boxes[:, 2:]) / 2
    for i, node in enumerate(nodes):
        around = [j for j in range(len(nodes)) if j != i and min(i, j) < len(image.humans)]
        closeness = 1 / (centres[around] - centres[i]).norm(dim=1, keepdim=True)
        weights = closeness**0 if off == "distance_weights" else closeness / closeness.sum()
        edges = head.edge(torch.cat([node.expand(len(around), -1), weights, nodes[around]], 1))
        logits = (
            0 * weights if off == "attention" else torch.nn.LeakyReLU(0.1)(head.attention(edges))
        )
        received = (logits.softmax(0) * (nodes[around] + edges)).sum(0)
        updated.append(
            received if off == "node_update" else head.update(torch.cat([node, received]))
        )
    assert_close(head(image), head.classifier(torch.stack(updated)[image.pairs].flatten(1))[:, 0])


def test_missing_joints_are_not_read():
    head, image = make_pruner(), with_pose(random_image(0))
    missing = image.keypoints[..., 2:] == 0
    elsewhere = image.keypoints + missing * torch.tensor([50, 50, 0])
    assert torch.equal(head(image), head(replace(image, keypoints=elsewhere)))
    assert not torch.equal(head(image), head(with_pose(image, seed=1)))


@pytest.mark.parametrize("joints", [0, 1, 17])
@pytest.mark.parametrize("true", [True, False])
def test_equal_centres_and_few_joints_give_finite_gradients(joints, true):
    head, image = make_pruner().train(), random_image(0, humans=1, others=1)
    keypoints = torch.zeros(2, 17, 3)
    keypoints[0, :joints] = 1
    image = replace(image, boxes=image.boxes[[0, 0]], keypoints=keypoints)
    verbs = torch.full((1, 10), true)
    sum(head.losses(image, Targets(verbs, [verbs])).values()).backward()
    assert all(p.grad.isfinite().all() for p in head.parameters() if p.grad is not None)
    assert head.eval().scores(image).isfinite().all()


@pytest.mark.parametrize("name", ["ir-gnn", "tin", "distance"])
def test_a_pruner_scores_an_image_the_same_alone_and_in_a_batch(name):
    head = Pruner.parse(name).build(INPUTS).eval()
    images = [with_pose(random_image(n, 1 + n, 2, (3 + n, 6 - n)), n) for n in range(3)]
    alone = torch.cat([head.scores(image) for image in images])
    assert_close(head.scores(Features.concatenate(images)), alone)


def test_the_defaults_are_the_papers_and_survive_a_change():
    head = make_pruner(HeadInputs(VOCABULARY, 1024), width=1024)
    assert sum(weight.numel() for weight in head.parameters()) == pytest.approx(4.21e6, abs=5e3)
    recipe = Pruner.parse(
        {"name": "ir-gnn", "train": {"epochs": 3, "augment": {"flip": True}}}
    ).train
    assert (recipe.epochs, recipe.batch_size, recipe.lr, recipe.weight_decay) == (3, 32, 1e-5, 0)
    assert (recipe.augment.flip, recipe.augment.crop) == (True, False)
