"""Loading the checkpoints that UPT and PViC release."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from torch import Tensor, nn

from hoibench.data.hico_det.facts import VOCABULARY
from hoibench.data.v_coco import facts as v_coco
from hoibench.errors import UserError
from hoibench.structures.vocabulary import Vocabulary, canonical
from hoibench.weights import Weights, load_weights, read_weights, renamed

V_COCO_VERBS = tuple(verb for verb in v_coco.ROLE_VERBS if verb != v_coco.OFTEN_LEFT_OUT)
VERBS = {len(verbs): verbs for verbs in (VOCABULARY.verbs, V_COCO_VERBS)}  # by classifier size
NEVER = -1e4  # the logit of a verb that the checkpoint does not have


def read_head(path: Path, renames: Iterable[tuple[str, str]]) -> Weights:
    weights = read_weights(path)
    return renamed({k: v for k, v in weights.items() if not k.startswith("detector.")}, renames)


def join_lists(weights: Weights, pattern: str, join: Callable[[list[Tensor]], Tensor]) -> Weights:
    """Join the tensors whose names are equal but for a number, which `pattern` captures."""
    plain, parts = {}, defaultdict[str, dict[int, Tensor]](dict)
    for key, tensor in weights.items():
        if found := re.search(pattern, key):
            parts[key[: found.start(1) - 1] + key[found.end(1) :]][int(found[1])] = tensor
        else:
            plain[key] = tensor
    return plain | {name: join([own[n] for n in sorted(own)]) for name, own in parts.items()}


def load_head(head: nn.Module, weights: Weights, vocabulary: Vocabulary, path: Path) -> None:
    """The classifier's rows are matched to the dataset's verbs by name."""
    if verbs := VERBS.get(len(weights.get("classifier.bias", ()))):
        row_of = {canonical(verb): row for row, verb in enumerate(verbs)}
        if verbs is V_COCO_VERBS:  # the official files also have point and the agents
            row_of = dict.fromkeys(map(canonical, v_coco.VERBS), len(verbs)) | row_of
        if unknown := sorted(vocabulary.verb_index.keys() - row_of.keys()):
            raise UserError(
                f"{path}: it has no verb {', '.join(unknown[:9])}. Is it for this dataset?"
            )
        rows = [row_of[verb] for verb in vocabulary.verb_index]
        for key, blank in {"classifier.weight": 0, "classifier.bias": NEVER}.items():
            weights[key] = torch.cat([weights[key], torch.full_like(weights[key][:1], blank)])[rows]
    load_weights(head, weights, path)
