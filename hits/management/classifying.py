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
    gains = [f"{row['features']} over {_gain(row)}" for row in summary["av_gains"]]
    test = f"{used['tested']:,} for testing" if used["given_split"] else f"{used['folds']} folds"
    scope = [f"{used['clips']:,} clips, {used['classes']} classes, {test}."]
    scope += [f"The encoder was {used['encoder']}."] if used["encoder"] else []
    scope += [f"Vectors were predicted by {used['predictor']}."] if used["predictor"] else []
    table = columns([["Features", "Classifier", *shown.values()], *rows])
    return "\n\n".join(
        filter(
            None, [table, "\n".join(gains), _blocks(summary), " ".join(scope), *summary["warnings"]]
        )
    )


def _blocks(summary: dict[str, Any]) -> str:
    return "\n".join(
        f"Adding {' + '.join(row['blocks'])} (alone {row['alone']:.2%}) to {_gain(row)}, "
        f"from {row['before']:.2%} to {row['after']:.2%}"
        for row in summary.get("block_gains", [])
    )


def _gain(row: dict[str, Any]) -> str:
    gain, low, high = (f"{100 * share:+.2f}" for share in (row["gain"], *row["interval"]))
    return f"{row['over']}, {row['classifier']}: {gain} points (95% interval {low} to {high})"


def _cell(name: str, share: float | None) -> str:
    if share is None:
        return ""
    return f"{100 * share:.2f}" if name == "std" else f"{share:.2%}"
