"""The bipartite graph between an image's humans and all of its instances."""

import warnings

from torch import Tensor

with warnings.catch_warnings():  # torch-geometric scripts two classes on import; we use neither
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    from torch_geometric.utils import scatter, softmax


class WeightedGraph:
    """One edge for each of the m × n entries of the adjacency matrix A, for a whole batch."""

    def __init__(self, edges: Tensor, adjacency: Tensor, nodes: int) -> None:
        """(edges, 2) human and instance, with their (edges, 1) entries of A."""
        self.human, self.instance = edges.T.contiguous()  # (edges,) each
        self.nodes = nodes
        self.action = softmax(adjacency, self.instance, num_nodes=nodes)  # A_{Nh→N}
        self.affordance = softmax(adjacency, self.human, num_nodes=nodes)  # A_{N→Nh}

    def ends(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """(N, d) → the (edges, d) values at each edge's human and at its instance."""
        return values.index_select(0, self.human), values.index_select(0, self.instance)

    def to_instances(self, messages: Tensor) -> Tensor:
        """(edges, d) → (N, d): each instance's weighted mean over the humans."""
        return scatter(self.action * messages, self.instance, dim_size=self.nodes)

    def to_humans(self, messages: Tensor) -> Tensor:
        """(edges, d) → (N, d): each human's weighted mean over the instances; 0 for the others."""
        return scatter(self.affordance * messages, self.human, dim_size=self.nodes)
