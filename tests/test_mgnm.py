from dataclasses import replace

import pytest
import torch
from builders import INPUTS, make_head, random_image
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from hoibench.models.layers.graph import WeightedGraph
from hoibench.models.mgnm.message_passing import PdeDiffusion
from hoibench.models.mgnm.vis import Vis
from hoibench.structures.features import Features, HeadInputs, Targets

FORMS = [{}, {"message_passing": "mlp"}, {"box_encoder": True}]


def targets_for(features, positives=None):
    verbs = torch.rand(len(features.pairs), 10, generator=torch.Generator().manual_seed(1)) < 0.2
    verbs = verbs if positives is None else torch.full_like(verbs, positives)
    return Targets(verbs, verbs.split(features.pair_image.bincount().tolist()))


@pytest.mark.parametrize(
    ("tau", "expected"),
    [
        (0.1, [[0.95, 0.1], [0.2875, 0.7625], [1.733333, 1.566667]]),
        (0.2, [[0.9, 0.3], [0.475, 0.725], [1.566667, 1.433333]]),
    ],
)
def test_one_diffusion_step_equals_the_worked_example(tau, expected):
    nodes = torch.tensor([[1.0, 0], [0, 1], [2, 2]])
    edges = torch.cartesian_prod(torch.arange(2), torch.arange(3))
    graph = WeightedGraph(edges, torch.tensor([1.0, 1, 2, 3, 1, 4]).log()[:, None], nodes=3)
    step = PdeDiffusion(tau, gamma=0.1)(nodes, graph, torch.tensor([[1.0, -1]] * 3))
    assert_close(step, torch.tensor(expected))


def test_kl_equals_the_worked_example():
    vis = Vis(3, 2)
    vis.mlp[-1].weight.data.zero_()
    vis.mlp[-1].bias.data = torch.tensor([0.5, -1, 0, torch.tensor(0.25).log()])
    assert vis(torch.ones(1, 3))[1].item() == pytest.approx(0.943147, abs=1e-6)


def test_vis_is_the_gaussian_that_its_mlp_describes():
    torch.manual_seed(0)
    vis, embedding = Vis(12, 4), 3 * torch.randn(5, 12)
    mean, log_variance = vis.mlp(embedding).chunk(2, -1)
    gaussian = Normal(mean, log_variance.exp().sqrt())
    assert_close(vis(embedding)[1], kl_divergence(gaussian, Normal(0, 1)).sum(-1))
    samples = vis(embedding.expand(20_000, 5, 12))[0]
    assert_close(samples.mean(0), gaussian.mean, atol=0.05, rtol=0)
    assert_close(samples.std(0), gaussian.stddev, atol=0, rtol=0.03)
    assert torch.equal(vis.eval()(embedding)[0], mean)


def test_scores_are_deterministic_at_test_and_not_in_training():
    head, image = make_head(dropout=0), random_image(0)
    assert torch.equal(head.scores(image), head.scores(image))
    assert not torch.equal(head.train().scores(image), head.scores(image))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=10)
@given(st.permutations(range(6)))
def test_permuting_the_instances_permutes_the_output(form, order):
    head, image = make_head(**form), random_image(0, humans=3, others=3)
    order = torch.tensor(order)
    new_index = order.argsort()
    pairs = new_index[image.pairs]
    pair_order = (6 * pairs[:, 0] + pairs[:, 1]).argsort()
    moved = {name: getattr(image, name)[order] for name in ("boxes", "scores", "labels")}
    permuted = replace(
        image,
        **moved,
        appearance=image.appearance[order],
        humans=new_index[image.humans].sort().values,
        pairs=pairs[pair_order],
    )
    assert_close(head.scores(permuted), head.scores(image)[pair_order])


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.integers(1, n) for n in (8, 9, 18, 18)]), min_size=2, max_size=4))
def test_an_image_scores_the_same_alone_and_in_a_batch(form, shapes):
    head = make_head(**form)
    images = [random_image(seed, *shape[:2], shape[2:]) for seed, shape in enumerate(shapes)]
    alone = torch.cat([head.scores(image) for image in images])
    assert_close(head.scores(Features.concatenate(images)), alone)


@pytest.mark.parametrize(
    ("stage", "field"),
    [("visual", "clip_image"), ("textual", "object_text"), ("interaction", "scene_text")],
)
@pytest.mark.parametrize("message_passing", ["pde", "mlp"])
def test_a_stage_is_the_only_reader_of_its_embedding(stage, field, message_passing):
    image = random_image(0)
    changed = replace(image, **{field: -getattr(image, field)})
    on, off = (make_head(**{stage: x}, message_passing=message_passing) for x in (True, False))
    assert not torch.allclose(on.scores(image), on.scores(changed))
    assert torch.equal(off.scores(image), off.scores(replace(image, **{field: None})))


@pytest.mark.parametrize("spatial", [True, False])
def test_the_spatial_stage_is_how_boxes_reach_the_pairs_and_the_graph(spatial):
    head, image, queries = make_head(spatial=spatial), random_image(0), []
    head.decoder.register_forward_pre_hook(lambda _, arguments: queries.append(arguments[0]))
    head(image), head(replace(image, boxes=image.boxes.flip(0)))
    assert torch.equal(*queries) != spatial


@pytest.mark.parametrize("timesteps", [1, 3])
def test_each_timestep_runs_the_stages_in_the_papers_order(timesteps):
    head, order = make_head(timesteps=timesteps), []
    for stage, module in head.message_passing.items():
        module.register_forward_hook(lambda *_, stage=stage: order.append(stage))
    head(random_image(0))
    assert order == ["visual", "textual", "interaction"] * timesteps


def test_beta_weighs_the_kl_once_and_vis_off_has_none():
    images = Features.concatenate([random_image(0), random_image(1)])
    head = make_head(beta=0.03)
    kl = sum(head.context(images)[1]).mean()
    assert_close(head.losses(images, targets_for(images))["vis"], 0.03 * kl)
    assert make_head(vis=False).losses(images, targets_for(images)).keys() == {"hoi"}


def test_the_score_is_equation_17():
    head, image = make_head(), random_image(0)
    human, obj = image.scores[image.pairs].T
    expected = (human * obj)[:, None] ** 2.5 * head(image).logits[-1].sigmoid()
    assert_close(head.scores(image), expected)


@pytest.mark.parametrize("form", FORMS)
def test_every_parameter_is_trained(form):
    head, image = make_head(**form, dropout=0).train(), random_image(0)
    sum(head.losses(image, targets_for(image)).values()).backward()
    assert [name for name, weight in head.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("positives", [True, False])
@pytest.mark.parametrize("score", [0.0, 1.0])
def test_boxes_of_no_area_and_extreme_labels_give_finite_gradients(form, positives, score):
    head, image = make_head(**form).train(), random_image(0)
    image = replace(image, boxes=0 * image.boxes, scores=torch.full_like(image.scores, score))
    loss = sum(head.losses(image, targets_for(image, positives)).values())
    loss.backward()
    assert loss.isfinite()
    assert all(weight.grad.isfinite().all() for weight in head.parameters())


def test_the_size_at_the_papers_settings_is_near_the_papers():
    verbs = tuple(map(str, range(117)))
    inputs = HeadInputs(replace(INPUTS.vocabulary, verbs=verbs), 256, 2048, 512)
    pde, mlp = (
        sum(p.numel() for p in make_head(inputs, width=256, message_passing=kind).parameters())
        for kind in ("pde", "mlp")
    )
    assert pde == pytest.approx(19.5e6, rel=0.15)
    assert mlp - pde == pytest.approx(1.4e6, rel=0.2)
