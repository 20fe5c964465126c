"""Output that the classification commands share."""

from typing import Any

from analysis.sec.deep import HOW_TO_INSTALL, has_deep
from hits.management.base import columns
from hits.workflows.results.experiments import EncoderChoice

FALLBACK = f"PyTorch is not installed, so this used the built-in encoder. {HOW_TO_INSTALL}"


def falls_back(choice: EncoderChoice) -> bool:
    return choice.encoder_name is None and not has_deep()


def accuracy_table(summary: dict[str, Any]) -> str:
    used = summary["settings"]
    key, heading = ("map", "mAP") if used["several_labels"] else ("accuracy", "Accuracy")
    headings = {key: heading, f"{key}_without_copies": "Without copies"}
    headings |= {} if used["given_split"] else {"std": "SD over folds"}
    shown = {name: text for name, text in headings.items() if name in summary["results"][0]}
    shown |= {"paper": "Paper"} if summary.get("paper") else {}
    rows = [
        [row["features"], row["classifier"], *(_cell(name, row[name]) for name in shown)]
        for row in summary["results"]
    ]
    gains = map(_gain, summary["av_gains"])
    test = f"{used['tested']:,} for testing" if used["given_split"] else f"{used['folds']} folds"
    scope = [f"{used['clips']:,} clips, {used['classes']} classes, {test}."]
    scope += [f"The encoder was {used['encoder']}."] if used["encoder"] else []
    scope += [f"Vectors were predicted by {used['predictor']}."] if used["predictor"] else []
    table = columns([["Features", "Classifier", *shown.values()], *rows])
    return "\n\n".join(
        filter(None, [table, "\n".join(gains), " ".join(scope), *summary["warnings"]])
    )


def _gain(row: dict[str, Any]) -> str:
    gain, low, high = (f"{100 * share:+.2f}" for share in (row["gain"], *row["interval"]))
    compared = f"{row['features']} over {row['over']}, {row['classifier']}"
    return f"{compared}: {gain} points (95% interval {low} to {high})"


def _cell(name: str, share: float | None) -> str:
    if share is None:
        return ""
    return f"{100 * share:.2f}" if name == "std" else f"{share:.2%}"
