"""One view → the features that each row reads, with every frozen network run once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import torch
from torch import Tensor

from hoibench.config.schema import RowConfig
from hoibench.evaluation.coco import Boxes
from hoibench.extractors.clip.prompts import object_prompts, scene_prompt
from hoibench.extractors.proposals import select_proposals
from hoibench.files import digest
from hoibench.models.layers.losses import assign_verbs, seen_pairs
from hoibench.options import Needs
from hoibench.structures.annotations import View
from hoibench.structures.features import (
    ClipEncoder,
    Detections,
    DetectorNetwork,
    Features,
    HeadInputs,
)
from hoibench.structures.vocabulary import Vocabulary

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """What a row wants from the extractors. Equal requests get the very same features."""

    needs: Needs
    # Hashes of the settings in effect; the encoder's leaves out the prompts.
    selection: str
    encoder: str
    clip: str
    pose: str
    config: RowConfig = field(compare=False)

    @classmethod
    def of(cls, config: RowConfig, training: bool) -> Self:
        needs = config.needs(training)
        settings = config.settings(needs, training)
        encoder = config.clip.settings(Needs.NOTHING) if "clip" in settings else None
        parts = settings["detector"], encoder, settings.get("clip"), settings.get("pose")
        selection, encoder_key, clip, pose = map(digest, parts)
        return cls(needs, selection, encoder_key, clip, pose, config)


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    features: Features  # of this image alone
    verbs: Tensor  # (P, K) labels
    to_stored: tuple[float, float]  # what turns the view's x and y into the stored image's
    # At test, for the detector's own scores: all its boxes, and those that were selected.
    detections: Boxes | None = None
    proposals: Boxes | None = None


class _Once(dict[Hashable, Any]):
    def __call__(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self:
            self[key] = make()
        return self[key]


class Extractors:
    """The frozen networks of the rows that share a detector network, each built on first use."""

    def __init__(
        self,
        config: RowConfig,
        vocabulary: Vocabulary,
        device: torch.device,
        detector: DetectorNetwork | None = None,
    ) -> None:
        self.vocabulary, self.device = vocabulary, device
        self.detector = detector or config.detector.build(vocabulary, device)
        self._built = _Once()

    def head_inputs(self, config: RowConfig) -> HeadInputs:
        request = Request.of(config, training=True)
        clip = self._clip(request) if request.needs & Needs.CLIP else None
        return HeadInputs(
            self.vocabulary,
            self.detector.appearance_width,
            self.detector.map_channels if request.needs & Needs.FEATURE_MAP else 0,
            clip.width if clip else 0,
            clip.tower() if clip and request.needs & Needs.CLIP_TOWER else None,
        )

    @torch.no_grad()
    def __call__(
        self, view: View, requests: Sequence[Request], training: bool
    ) -> dict[Request, Example]:
        once = _Once()
        return {request: self._example(view, request, training, once) for request in requests}

    def _example(self, view: View, request: Request, training: bool, once: _Once) -> Example:
        labels, options = view.labels, request.config.detector
        found = once("detections", lambda: self.detector(view))
        features = once(
            ("proposals", request.selection),
            lambda: select_proposals(found, view.size, self.vocabulary, options),
        )
        verbs = once(
            ("verbs", request.selection), lambda: assign_verbs(features, labels, self.vocabulary)
        )
        if training and self.vocabulary.unseen:
            shown = seen_pairs(features, verbs, self.vocabulary)
            features, verbs = replace(features, pairs=features.pairs[shown]), verbs[shown]
        if not request.needs & Needs.FEATURE_MAP:  # it is most of a remembered image's memory
            features = replace(features, feature_map=None, map_sizes=None)
        if len(features.pairs):  # no head is shown an image without a pair
            features = replace(features, **self._additions(view, features, request, once))
        to_stored = (view.stored_size[0] / view.size[0], view.stored_size[1] / view.size[1])
        if training:
            return Example(labels.name, features, verbs, to_stored)
        detections = once("detected boxes", lambda: _stored_boxes(found, to_stored))
        proposals = once(("boxes", request.selection), lambda: _stored_boxes(features, to_stored))
        return Example(labels.name, features, verbs, to_stored, detections, proposals)

    def _additions(
        self, view: View, features: Features, request: Request, once: _Once
    ) -> dict[str, Any]:
        needs, config, added = request.needs, request.config, {}
        if needs & Needs.CLIP:
            clip = self._clip(request)
        if needs & Needs.FROM_PIXELS:
            image = view.pixels
            assert image is not None
            pixels = once(("pixels", request.encoder), lambda: clip.preprocess(image))
        if needs & Needs.CLIP_TOWER:
            added["clip_pixels"] = pixels
        if needs & Needs.CLIP_IMAGE:
            added["clip_image"] = once(
                ("image", request.encoder), lambda: clip.encode_image(pixels)
            )
        if needs & Needs.OBJECT_TEXT:
            added["object_text"] = self._built(
                ("object text", request.clip),
                lambda: torch.cat(
                    [*map(clip.encode_text, object_prompts(config.clip, self.vocabulary))]
                ),
            )
        if needs & Needs.SCENE_TEXT:
            prompt = scene_prompt(config.clip, self.vocabulary, features)
            added["scene_text"] = clip.encode_text(prompt)
        if needs & Needs.KEYPOINTS:
            pose = self._built(("pose", request.pose), lambda: config.pose.build(self.device))
            key = ("keypoints", request.pose, request.selection)
            added["keypoints"] = once(key, lambda: pose(view, features))
        return added

    def _clip(self, request: Request) -> ClipEncoder:
        return self._built(
            ("clip", request.encoder), lambda: request.config.clip.build(self.device)
        )


def _stored_boxes(found: Detections | Features, to_stored: tuple[float, float]) -> Boxes:
    boxes, scores, labels = (x.cpu().numpy() for x in (found.boxes, found.scores, found.labels))
    return Boxes(boxes * (to_stored * 2), scores, labels)
