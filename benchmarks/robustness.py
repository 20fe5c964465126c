"""How a predictor holds up on sounds that are not clean ESC-50 clips.

The altered sounds are made from half of the last fold, and go to a model that heard none of it.
"""

import time
from pathlib import Path

import numpy as np

from analysis.sec.dataset import Dataset, Recording, load_folder
from analysis.sec.features.cache import embed_clips
from analysis.sec.features.encoders import find_encoder
from analysis.sec.prediction import variants
from analysis.sec.prediction.estimates import Estimates
from analysis.sec.prediction.training import Validation, summary, validate
from analysis.sec.predictor import predict
from benchmarks.sec_data import parser

Random = np.random.Generator


def pink_noise(random: Random, samples: np.ndarray) -> np.ndarray:
    return variants.noisy(random, samples, 15, slope=1)


def telephone(random: Random, samples: np.ndarray) -> np.ndarray:
    return variants.band_limited(samples, 300, 3400, order=6)


def one_second(random: Random, samples: np.ndarray) -> np.ndarray:
    return variants.loudest(samples, 1)


def two_at_once(random: Random, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return variants.overlaid(first, second)


def show(name: str, found: Estimates, truth: np.ndarray, dataset: Dataset) -> None:
    leading = found.vectors.argmax(axis=1)
    breaking = list(dataset.actions).index("breaking")
    figures = summary(found, truth) | {
        "top action right": (truth[np.arange(len(truth)), leading] == truth.max(axis=1)).mean(),
        "led by breaking": (leading == breaking).mean(),
        "for raters": (truth.argmax(axis=1) == breaking).mean(),
    }
    print(f"{name:<18}", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()))


def report(dataset: Dataset, validation: Validation, cache: Path | None) -> None:
    examples, (by_fold, by_class) = validation.sounds.examples, validation.trials
    truth = examples.vectors.to_numpy()
    show("familiar classes", validation.estimates(by_fold), truth, dataset)
    show("unheard classes", validation.estimates(by_class), truth, dataset)

    last = by_fold.groups.max()
    model = validation.model_without(by_fold, last)
    rows = np.flatnonzero(by_fold.groups == last)[::2]
    clips = list(dataset.recordings(examples.vectors.index).values())
    encoders = [find_encoder(name) for name in examples.encoders]

    def judge(name: str, sounds: list[Recording], wanted: np.ndarray) -> None:
        named = {f"{name} {number}": sound for number, sound in enumerate(sounds)}
        blocks = [embed_clips(named, encoder, cache).values for encoder in encoders]
        show(name, model.predict(blocks), wanted, dataset)

    judge("last fold", [clips[row] for row in rows], truth[rows])
    for recipe in (pink_noise, telephone, one_second):
        judge(recipe.__name__, [variants.derived(recipe, clips[row]) for row in rows], truth[rows])
    others = variants.partners(examples.folds, seed=1, take=0)[rows]
    pairs = zip(rows, others, strict=True)
    mixtures = [variants.derived(two_at_once, clips[one], clips[two]) for one, two in pairs]
    judge("two_at_once", mixtures, np.maximum(truth[rows], truth[others]))


def speed(model: str, paths: list[Path]) -> None:
    predict(paths[0], model=model)
    start = time.process_time()
    predict(paths, model=model)
    print(f"{model}: {5 * len(paths) / (time.process_time() - start):.0f} times real time")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--encoder")
    options = arguments.parse_args()
    dataset = load_folder(options.data)
    report(dataset, validate(dataset, encoder=options.encoder, cache=options.cache), options.cache)
    for model in ("small", "deep"):
        speed(model, sorted((options.data / "esc50" / "audio").glob("*.wav"))[::20])


if __name__ == "__main__":
    main()
