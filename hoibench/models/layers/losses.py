"""Label assignment and losses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torchvision.ops import box_iou

from hoibench.structures.annotations import ImageLabels
from hoibench.structures.features import Features
from hoibench.structures.vocabulary import Vocabulary

MIN_OVERLAP = 0.5


def assign_verbs(image: Features, labels: ImageLabels, vocabulary: Vocabulary) -> Tensor:
    """(P, K) the verbs of each annotated pair that both boxes match, if the object takes them."""
    overlap = box_iou(image.boxes.cpu(), torch.tensor(labels.boxes, dtype=torch.float32))
    close = (overlap >= MIN_OVERLAP).numpy()  # (N, annotated boxes); boxes of no area give NaN
    detected = image.labels.cpu().numpy()
    absent = (detected == vocabulary.absent)[:, None]
    close = np.hstack([close & ~absent, absent])  # NO_BOX indexes the last column
    humans, objects = image.pairs.cpu().numpy().T
    matches = close[humans][:, labels.pairs[:, 0]] & close[objects][:, labels.pairs[:, 1]]
    pair, annotation = matches.nonzero()
    verb = vocabulary.class_verbs[labels.classes[annotation]]
    valid = vocabulary.class_table[detected[objects[pair]], verb] >= 0
    verbs = torch.zeros(len(image.pairs), len(vocabulary.verbs), dtype=torch.bool)
    verbs.numpy()[pair[valid], verb[valid]] = True
    return verbs.to(image.boxes.device)


def seen_pairs(image: Features, verbs: Tensor, vocabulary: Vocabulary) -> Tensor:
    """(P,) false where a pair has an unseen class, or its object has no other kind."""
    objects = image.labels[image.pairs[:, 1]].cpu().numpy()
    trained = vocabulary.trained_verbs[objects]
    unseen = (vocabulary.class_table[objects] >= 0) & ~trained
    hidden = (unseen & verbs.cpu().numpy()).any(1) | (unseen.any(1) & ~trained.any(1))
    return torch.tensor(~hidden, device=verbs.device)


def focal_loss_with_prior(
    logits: Tensor, prior: Tensor, positive: Tensor, alpha: float, gamma: float
) -> Tensor:
    """Elementwise focal loss of the score q = prior · σ(logit).

    It works on log q and log(1 − q), which stay finite for any logit and any prior.
    """
    log_prior = prior.clamp(min=torch.finfo(prior.dtype).tiny).log()
    log_q = log_prior + logsigmoid(logits)
    log_not_q = torch.logaddexp(torch.log1p(-prior), log_prior + logsigmoid(-logits))
    log_right = torch.where(positive, log_q, log_not_q)
    error = torch.where(positive, log_not_q, log_q).exp()
    return -torch.where(positive, alpha, 1 - alpha) * (error + 1e-6) ** gamma * log_right
