"""One sound's actions over time, as JSON. The site runs this in a process of its own.

python -m analysis.sec.listening FILE NAME [FORMAT]
"""

import base64
import json
import os
import sys
from pathlib import Path
from typing import Any

from analysis.audio import read_audio
from analysis.errors import InputError
from analysis.sec.features.modulation import RATE
from analysis.sec.predictor import load_predictor


def listen(path: Path, name: str, format: str = "") -> dict[str, Any]:
    """By the small model, since someone is waiting. With a format, only a `figure`, in Base64."""
    with path.open("rb", buffering=0) as file:
        file.name = name  # what messages call it
        samples = read_audio(file, rate=RATE)
    predictor = load_predictor("small")
    actions = list(predictor.actions)
    whole = predictor.predict(samples, rate=RATE).iloc[0]
    steps = predictor.predict(samples, rate=RATE, timeline=True)
    if format:
        from analysis.figures import lanes

        drawing = lanes(steps[["start", "end", *actions]], predictor.model.top)
        drawing.titled(f"{name}, as predicted by {predictor.name}")
        return {"figure": base64.b64encode(drawing.render(format)).decode()}
    steps["vector"] = steps[actions].to_numpy().tolist()
    return {
        "filename": name,
        "model": predictor.name,
        "actions": actions,
        "top": predictor.model.top,
        "vector": whole[actions].tolist(),
        "description": whole["description"],
        "uncertainty": float(whole["uncertainty"]),
        "unfamiliar": bool(whole["unfamiliar"]),
        "steps": steps[["start", "end", "vector", "description"]].to_dict("records"),
    }


if __name__ == "__main__":
    os.nice(5)  # raters come first
    try:
        print(json.dumps(listen(Path(sys.argv[1]), *sys.argv[2:])))
    except InputError as error:
        print(json.dumps({"error": str(error)}))
