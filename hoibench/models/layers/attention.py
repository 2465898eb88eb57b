"""Post-norm transformer blocks over the tokens of a ragged batch.

Tokens stay in one flat (T, width) list, and are padded by image only for the attention itself.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch_geometric.utils import to_dense_batch

HEADS = 8


@dataclass(frozen=True)
class Memory:
    """The feature map as S tokens an image."""

    content: Tensor  # (B, S, width)
    position: Tensor  # (B, S, width)
    present: Tensor  # (B, S) false on padding


def _split_heads(tokens: Tensor) -> Tensor:
    """(B, S, width) → (B, heads, S, width / heads)"""
    return tokens.unflatten(-1, (HEADS, -1)).transpose(1, 2)


class _Block(nn.Module):
    """What follows each branch: dropout, the residual and the norm."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def close(self, tokens: Tensor, branch: Tensor) -> Tensor:
        return self.norm(tokens + self.dropout(branch))


class FeedForward(_Block):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width, dropout)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        return self.close(tokens, self.mlp(tokens))


class _Attention(_Block):
    def __init__(
        self, width: int, key_width: int, positions: tuple[int, int], dropout: float
    ) -> None:
        super().__init__(width, dropout)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(key_width, width)
        self.value = nn.Linear(key_width, width)
        self.query_position = nn.Linear(positions[0], width)
        self.key_position = nn.Linear(positions[1], width)
        self.output = nn.Linear(width, width)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, is_query: Tensor, is_key: Tensor
    ) -> Tensor:
        """Padded (B, heads, S, ·) inputs with their (B, S) masks → (T, width)"""
        dropout = self.dropout.p if self.training else 0.0
        mixed = scaled_dot_product_attention(query, key, value, is_key[:, None, None], dropout)
        return self.output(mixed.transpose(1, 2)[is_query].flatten(1))


class SelfAttention(_Attention):
    """Among the tokens of one image. Positions are added to queries and keys, not to values."""

    def __init__(self, width: int, position_width: int, dropout: float) -> None:
        super().__init__(width, width, (position_width, position_width), dropout)

    def forward(self, tokens: Tensor, position: Tensor, image: Tensor) -> Tensor:
        query = self.query(tokens) + self.query_position(position)
        key = self.key(tokens) + self.key_position(position)
        padded, present = to_dense_batch(torch.cat([query, key, self.value(tokens)], 1), image)
        query, key, value = map(_split_heads, padded.chunk(3, -1))
        return self.close(tokens, self.attend(query, key, value, present, present))


class CrossAttention(_Attention):
    """From tokens to their image's map. Each head concatenates content and position."""

    def __init__(self, width: int, position_width: int, map_width: int, dropout: float) -> None:
        super().__init__(width, map_width, (position_width, map_width), dropout)

    def forward(self, tokens: Tensor, position: Tensor, image: Tensor, memory: Memory) -> Tensor:
        both = torch.cat([self.query(tokens), self.query_position(position)], 1)
        padded, present = to_dense_batch(both, image, batch_size=len(memory.content))
        query = torch.cat([*map(_split_heads, padded.chunk(2, -1))], -1)
        key_parts = self.key(memory.content), self.key_position(memory.position)
        key = torch.cat([*map(_split_heads, key_parts)], -1)
        value = _split_heads(self.value(memory.content))
        return self.close(tokens, self.attend(query, key, value, present, memory.present))
