"""The paper's classifiers as a textbook writes them: on every feature value, in 32 bits."""

from itertools import pairwise

import numpy as np
import torch
from sklearn.svm import LinearSVC
from torch import nn

from analysis.sec.classifiers import dnn
from analysis.sec.classifiers.split import Split
from analysis.sec.features.scaling import Scaling, unit_rows


def plain_rows(split: Split) -> tuple[np.ndarray, np.ndarray]:
    if not split.train.audio:
        return unit_rows(split.train.vectors[0]), unit_rows(split.test.vectors[0])
    scaling = Scaling.fit(split.train.blocks)
    return scaling.unit_rows(split.train.blocks), scaling.unit_rows(split.test.blocks)


def plain_svm(split: Split) -> np.ndarray:
    train, test = plain_rows(split)
    return LinearSVC().fit(train, split.labels).predict(test)


def plain_network(width: int, classes: int) -> nn.Sequential:
    layers = []
    for inputs, units in pairwise([width, *dnn.HIDDEN]):
        layers += [nn.Linear(inputs, units), nn.BatchNorm1d(units), nn.Tanh(), nn.Dropout(0.5)]
    network = nn.Sequential(*layers, nn.Linear(dnn.HIDDEN[-1], classes))
    for layer in network[::4]:
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    return network


def plain_dnn(split: Split) -> np.ndarray:
    train, test = (torch.tensor(rows, dtype=torch.float32) for rows in plain_rows(split))
    labels = torch.tensor(split.labels)
    torch.manual_seed(split.seed)
    network = plain_network(train.shape[1], int(labels.max()) + 1)
    optimizer = torch.optim.SGD(network.parameters(), dnn.LEARNING_RATE)
    for _ in range(dnn.EPOCHS):
        for batch in torch.randperm(len(train)).split(dnn.BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(train[batch]), labels[batch]).backward()
            optimizer.step()
    return network.eval()(test).argmax(dim=1).numpy()
