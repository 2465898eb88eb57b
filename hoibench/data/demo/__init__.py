"""A rendered dataset whose verbs have known causes."""

from pydantic import Field

from hoibench.components import Dataset
from hoibench.structures.annotations import Split


class Demo(Dataset):
    """Stick figures and objects, rendered on the spot, with a planted cause for every verb."""

    test_time = Dataset.test_time | {"test_images"}
    default_pose = "demo"

    train_images: int = Field(400, ge=1, le=1_000_000)
    """Number of training images."""
    test_images: int = Field(200, ge=1, le=1_000_000)
    """Number of test images."""

    def load(self) -> tuple[Split, Split]:
        from hoibench.data.demo.drawing import draw
        from hoibench.data.demo.rules import annotate
        from hoibench.data.demo.scenes import compose

        def split(name: str, count: int) -> Split:
            files = [f"{name}_{index:06d}.png" for index in range(count)]
            scenes = {file: compose(file) for file in files}
            return Split(name, annotate(scenes), lambda file: draw(scenes[file]))

        return split("train", self.train_images), split("test", self.test_images)

    def caveat(self) -> str:
        return (
            "The demo dataset is rendered, and its verbs follow planted rules. These scores show "
            "that the machinery works; they say nothing about a paper's result."
        )
