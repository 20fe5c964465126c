"""The paper's neural network, with its layer sizes and training schedule."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from analysis.sec.classifiers.split import Split
from analysis.sec.deep import device, fast_bfloat16

HIDDEN = (800, 500, 200)
DROPOUT = 0.5
LEARNING_RATE = 0.008
BATCH = 32
EPOCHS = 100


def dnn(split: Split) -> np.ndarray:
    train, test = (torch.tensor(rows).float().contiguous().to(device()) for rows in split.rows)
    several = split.labels.ndim == 2
    labels = torch.tensor(split.labels, dtype=torch.float32 if several else None, device=device())
    # Each of several labels is a choice of its own. Their losses are summed, as a softmax's is one.
    error = _summed_binary_loss if several else nn.functional.cross_entropy
    with torch.random.fork_rng():  # so that seeding leaves the caller's random numbers alone
        torch.manual_seed(split.seed)
        network = untrained_network(split).to(device())
        optimizer = torch.optim.SGD(network.parameters(), LEARNING_RATE, fused=True)
        for _ in range(EPOCHS):
            # Even batches, because batch normalisation fails on a last batch of one clip.
            for batch in torch.randperm(len(train)).tensor_split(-(-len(train) // BATCH)):
                with torch.autocast("cpu", torch.bfloat16, enabled=fast_bfloat16()):
                    loss = error(network(train[batch]), labels[batch])
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
    with torch.inference_mode():
        scores = network.eval()(test).cpu().numpy()
    return scores if several else scores.argmax(axis=1)


def _summed_binary_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return nn.functional.binary_cross_entropy_with_logits(logits, labels) * labels.shape[1]


def untrained_network(split: Split) -> nn.Sequential:
    # Wide features arrive projected to fewer values. Sizing the first weights for the full width
    # makes training on the projection equivalent to training on the features themselves.
    full_width = sum(block.shape[1] for block in split.train.blocks)
    layers = [_linear(split.rows[0].shape[1], HIDDEN[0], fan_in=full_width)]
    classes = split.labels.shape[1] if split.labels.ndim == 2 else int(split.labels.max()) + 1
    for units, outputs in pairwise([*HIDDEN, classes]):
        layers += [nn.BatchNorm1d(units), nn.Tanh(), nn.Dropout(DROPOUT)]
        layers.append(_linear(units, outputs, fan_in=units))
    return nn.Sequential(*layers)


def _linear(inputs: int, outputs: int, fan_in: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    glorot = (6 / (fan_in + outputs)) ** 0.5
    nn.init.uniform_(layer.weight, -glorot, glorot)
    nn.init.zeros_(layer.bias)
    return layer
