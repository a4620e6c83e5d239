"""What turns an encoder's vector for each token into tag scores (Bogensperger 2021, 3.5.2)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from annotation_platform.spans.learning.settings import Settings

_LSTM_WIDTH = 256


class LinearHead(nn.Module):
    """One or two linear layers, with dropout before each."""

    transitions = None

    def __init__(self, width: int, tags: int, dropout: float, *, two_layers: bool) -> None:
        super().__init__()
        hidden = [nn.Dropout(dropout), nn.Linear(width, width), nn.GELU()] if two_layers else []
        self.layers = nn.Sequential(*hidden, nn.Dropout(dropout), nn.Linear(width, tags))

    def forward(self, vectors: Tensor, is_token: Tensor) -> Tensor:
        scores: Tensor = self.layers(vectors)
        return scores

    def loss(self, scores: Tensor, tags: Tensor, weights: Tensor, is_token: Tensor) -> Tensor:
        """Summed over the batch. Padding has the weight 0."""
        losses = nn.functional.cross_entropy(scores.transpose(1, 2), tags, reduction="none")
        return (losses * weights).sum()


class BiLstmCrfHead(nn.Module):
    """The design of FLAIR's tagger (Huang, Xu and Yu 2015)."""

    def __init__(self, width: int, tags: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, _LSTM_WIDTH, batch_first=True, bidirectional=True)
        self.scorer = nn.Linear(2 * _LSTM_WIDTH, tags)
        self.transitions = nn.Parameter(torch.zeros(tags, tags))

    def forward(self, vectors: Tensor, is_token: Tensor) -> Tensor:
        lengths = is_token.sum(dim=1).cpu()
        packed = pack_padded_sequence(
            self.dropout(vectors), lengths, batch_first=True, enforce_sorted=False
        )
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        scores: Tensor = self.scorer(self.dropout(states))
        return scores

    def loss(self, scores: Tensor, tags: Tensor, weights: Tensor, is_token: Tensor) -> Tensor:
        """A path's likelihood cannot be split by token, so it takes their mean weight."""
        emitted = scores.gather(2, tags[..., None])[..., 0] * is_token
        moved = self.transitions[tags[:, :-1], tags[:, 1:]] * is_token[:, 1:]
        paths = scores[:, 0]
        for place in range(1, scores.shape[1]):
            longer = (paths[..., None] + self.transitions).logsumexp(dim=1) + scores[:, place]
            paths = torch.where(is_token[:, place, None], longer, paths)
        losses = paths.logsumexp(dim=1) - emitted.sum(dim=1) - moved.sum(dim=1)
        return (losses * weights.sum(dim=1) / is_token.sum(dim=1)).sum()


def make_head(settings: Settings, width: int, tags: int) -> LinearHead | BiLstmCrfHead:
    if settings.head == "bilstm-crf":
        return BiLstmCrfHead(width, tags, settings.dropout)
    return LinearHead(width, tags, settings.dropout, two_layers=settings.head == "two-layer")
