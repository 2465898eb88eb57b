"""IR-GNN's ranking loss (Eq. 14)."""

from torch import Tensor


def ranking_loss(scores: Tensor, true: Tensor, image: Tensor, margin: float, mean: bool) -> Tensor:
    """(P,) each → the hinge of each true pair against each false one of its image, summed.

    With `mean`, each image's hinges are averaged first.
    """
    better, worse = (image[true, None] == image[~true]).nonzero(as_tuple=True)
    hinges = (scores[~true][worse] - scores[true][better] + margin).relu()
    own = image[true][better]
    return (hinges / own.bincount()[own] if mean else hinges).sum()
