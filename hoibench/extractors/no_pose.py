"""The default `pose`."""

from typing import Any, NoReturn

from hoibench.components import Pose


class NoPose(Pose):
    """No keypoints."""

    def build(self, device: Any) -> NoReturn:
        raise self.mistake("name", "Keypoints are needed, but 'pose' is none.")
