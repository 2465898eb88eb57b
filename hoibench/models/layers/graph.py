"""Graphs over a batch's instances, on torch-geometric."""

import warnings

import torch
from torch import Tensor

from hoibench.structures.features import Features

with warnings.catch_warnings():  # torch-geometric scripts two classes on import; we use neither
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    from torch_geometric.utils import scatter, softmax


__all__ = ["WeightedGraph", "bipartite_edges", "ends", "scatter", "softmax"]


def ends(nodes: Tensor, pairs: Tensor) -> Tensor:
    """H ⊕ O: (N, d) nodes and (P, 2) indices → (P, 2d)."""
    return nodes.index_select(0, pairs.flatten()).view(len(pairs), 2 * nodes.shape[1])


def bipartite_edges(features: Features) -> Tensor:
    """(m × n, 2): the P pairs, then each human with itself."""
    return torch.cat([features.pairs, features.humans[:, None].expand(-1, 2)])


class WeightedGraph:
    """The humans and all instances of each image, with an edge for each entry of the matrix A."""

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
