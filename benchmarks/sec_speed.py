"""Embedding and the paper's table against plain implementations, in CPU time on one thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from transformers import AutoFeatureExtractor, AutoModel

from analysis.audio import read_audio
from analysis.sec.classifiers import find_classifier
from analysis.sec.classifiers.split import Inputs, Split
from analysis.sec.dataset import load_folder
from analysis.sec.experiments.accuracy import benchmark
from analysis.sec.experiments.published import ACCURACIES
from analysis.sec.experiments.task import Task
from analysis.sec.features.cache import embed_clips
from analysis.sec.features.encoders import find_encoder
from analysis.sec.folds import splits
from benchmarks.sec_data import cpu_seconds, parser
from support.plain_classifiers import plain_dnn, plain_svm

WHISPER = "openai/whisper-small"
OPENL3_WIDTH = 6144


def embedding(task: Task, clips: int = 20) -> None:
    recordings = task.dataset.recordings(task.filenames[:: len(task.filenames) // clips])
    extractor = AutoFeatureExtractor.from_pretrained(WHISPER)
    model = AutoModel.from_pretrained(WHISPER).encoder.eval()

    def stock() -> None:
        for recording in recordings.values():
            with recording.open() as file, torch.inference_mode():
                samples = read_audio(file, rate=16_000)
                mel = extractor(samples, sampling_rate=16_000, return_tensors="pt").input_features
                torch.stack(model(mel, output_hidden_states=True).hidden_states).mean(dim=2)

    plain = cpu_seconds(stock)[0] / len(recordings)
    print(f"stock {WHISPER}: {plain:.3f} s a clip")
    for name in (WHISPER, "facebook/dinov2-small"):
        encoder = find_encoder(name)
        encoder.network.embed(np.ones(5 * encoder.network.rate, np.float32))
        with TemporaryDirectory() as empty:
            seconds, _ = cpu_seconds(partial(embed_clips, recordings, encoder, Path(empty)))
        ours = seconds / len(recordings)
        print(f"ours {name}: {ours:.3f} s a clip", f"({plain / ours:.1f}x)" * (name == WHISPER))


def table(task: Task) -> None:
    """The first fold of all 14 cells, with embeddings cut to the width of the paper's."""
    embeddings = np.hstack(task.ae)
    kept = np.random.default_rng(0).choice(embeddings.shape[1], OPENL3_WIDTH, replace=False)
    task.ae = [np.ascontiguousarray(embeddings[:, kept])]
    train, test = next(splits(task.folds))
    plain: dict[str, Callable[[Split], np.ndarray]] = {"svm": plain_svm, "dnn": plain_dnn}
    rows = []
    for features in ACCURACIES:
        inputs: Inputs = task.inputs(features)[0]
        split = Split(
            inputs.take(train), inputs.take(test), task.labels[train], task.folds[train], 0
        )
        for name in plain:
            row = []
            for classifier in (plain[name], find_classifier(name)):
                seconds, predicted = cpu_seconds(partial(classifier, split))
                row += [seconds, 100 * (predicted == task.labels[test]).mean()]
            rows.append(row)
            print(features, name, "plain {:.1f} s {:.2f}%, ours {:.1f} s {:.2f}%".format(*row))
    totals, means = np.sum(rows, axis=0), np.mean(rows, axis=0)
    print(f"table: plain {totals[0]:.0f} s, ours {totals[2]:.0f} s ({totals[0] / totals[2]:.1f}x)")
    print(f"mean accuracy: plain {means[1]:.2f}%, ours {means[3]:.2f}%")


def best(task: Task) -> None:
    run = partial(
        benchmark, task.dataset, features=["av+ae"], classifiers=["best"], cache=task.cache
    )
    task.inputs("ae")  # fills the cache
    print(f"best on av+ae from cached features: {cpu_seconds(run)[0]:.1f} s")


def main() -> None:
    parts = {"embedding": embedding, "best": best, "table": table}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    options = arguments.parse_args()
    dataset = load_folder(options.data)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in options.only:
            parts[name](Task(dataset, cache=options.cache))


if __name__ == "__main__":
    main()
