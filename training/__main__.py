"""Train the predictors that ship, from ESC-50 and the paper's ratings.

python -m training [small] [deep] [--data FOLDER] [--cache FOLDER]
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from analysis.sec import shipped
from analysis.sec.dataset import load_folder
from analysis.sec.features.encoders import MODULATION, WHISPER
from analysis.sec.predictor import train_predictor

ENCODERS = {"small": MODULATION, "deep": f"{WHISPER}+{MODULATION}"}
RELEASE = 1  # raise it when the weights change, since results name the model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=shipped.MODELS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, help="the feature cache")
    options = parser.parse_args()
    dataset = load_folder(options.data)
    digests = {name: recording.digest for name, recording in dataset.audio.items()}
    shipped.HEARD.write_bytes(shipped.heard_filter(digests))
    for name in options.models:
        trained = train_predictor(dataset, encoder=ENCODERS[name], cache=options.cache)
        about = trained.about._replace(name=f"actionvec-{name}-{RELEASE}")
        replace(trained, about=about).save(shipped.model_path(name))
        figures = {key: about.quality[key] for key in ("mean", "familiar", "unheard")}
        print(name, json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
