"""The text that CLIP is given."""

from hoibench.components import Clip
from hoibench.structures.features import Features
from hoibench.structures.vocabulary import Vocabulary, canonical


def object_prompts(options: Clip, vocabulary: Vocabulary) -> list[str]:
    return [options.object_prompt.replace("{}", canonical(name)) for name in vocabulary.objects]


def scene_prompt(options: Clip, vocabulary: Vocabulary, image: Features) -> str:
    """Names each confident class once, alphabetically, so that prompts repeat."""
    labels = set(image.labels[image.scores >= options.scene_threshold].tolist())
    things = labels - {vocabulary.person, vocabulary.absent}
    names = sorted(canonical(vocabulary.objects[label]) for label in things)
    return options.scene_prompt.replace("{}", ", ".join(names) or "objects")
