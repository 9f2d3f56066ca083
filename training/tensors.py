"""What the stages that use torch share. The networks themselves are the package's own functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

Parameters = dict[str, torch.Tensor]
DOUBT = 0.01
"""A lead of this much makes a model e times as likely to be chosen."""


def new_networks(widths: Mapping[str, Sequence[int]], seed: int) -> Parameters:
    """Return random layers, under the keys of `Network.named`, given each network's widths."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    return {
        f"{name}.{depth}": torch.cat(
            [torch.randn(rows, columns) * rows**-0.5, torch.zeros(1, columns)]
        )
        for name, sizes in widths.items()
        for depth, (rows, columns) in enumerate(pairwise(sizes))
    }


def descend(
    parameters: Parameters,
    losses: Callable[[], Iterable[torch.Tensor]],
    steps: int,
    rate: float,
    decay: float,
) -> dict[str, np.ndarray]:
    """Take a step of AdamW on each of the first `steps` losses, and return the result."""
    tensors = [tensor.requires_grad_() for tensor in parameters.values()]
    optimiser = torch.optim.AdamW(tensors, rate, (0.9, 0.98), weight_decay=decay, fused=True)
    for step, loss in zip(range(steps), losses(), strict=False):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 60, 1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tensors, 1.0, foreach=True)
        optimiser.step()
    return {name: tensor.detach().numpy().copy() for name, tensor in parameters.items()}


def stacked(networks: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Join networks of one form, so that they run at once."""
    return {key: np.stack([network[key] for network in networks]) for key in networks[0]}


def picking_loss(scores: torch.Tensor, truth: torch.Tensor, pools: torch.Tensor) -> torch.Tensor:
    """Return what is lost by taking the worse of two models of a pool, made smooth.

    `scores` and `truth` have shape (models, measures), and `pools` says whose each model is.
    """
    first, second = (pools[:, None] == pools).triu(1).nonzero().T
    gaps, leads = truth[first] - truth[second], scores[first] - scores[second]
    # A lead counts as sure once it is about as large as the true gap.
    regret = gaps.abs() * functional.softplus(-gaps.sign() * leads / (0.005 + gaps.abs() / 3))
    # Each pool counts alike, however many pairs it has.
    pairs = torch.bincount(pools[first])
    return (regret.mean(1) / pairs[pools[first]]).sum() / max(int(pairs.count_nonzero()), 1)


def choosing_loss(scores: torch.Tensor, truth: torch.Tensor, pools: torch.Tensor) -> torch.Tensor:
    """Return what is lost by taking each pool's top model, made smooth. Only the top counts."""
    outside = (pools != pools.unique()[:, None])[..., None]
    chances = (scores / DOUBT).masked_fill(outside, -torch.inf).softmax(1)
    return (truth.masked_fill(outside, 0).amax(1) - (chances * truth).sum(1)).mean()


def sorting_loss(scores: torch.Tensor, truth: torch.Tensor, pools: torch.Tensor) -> torch.Tensor:
    """Return the spread of the misses within a pool, which is what lowers a correlation."""
    members = (pools == pools.unique()[:, None]).float()
    means, misses = members / members.sum(1, keepdim=True), scores - truth
    return (means @ (misses - members.T @ (means @ misses)) ** 2 + 1e-4).sqrt().mean()
