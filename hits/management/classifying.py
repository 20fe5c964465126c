"""Output that the classification commands share."""

from typing import Any

from analysis.sec.deep import has_deep
from hits.management.base import columns
from hits.workflows.results.experiments import EncoderChoice

FALLBACK = (
    "PyTorch is not installed, so this used the weaker logmel encoder. For the pretrained one, "
    'run this in a clone of actionvec: pip install ".[deep]"'
)


def falls_back(choice: EncoderChoice) -> bool:
    return choice.encoder_name is None and not has_deep()


def accuracy_table(summary: dict[str, Any]) -> str:
    paper = ["Paper"] if summary.get("paper") else []
    fair = ["Without copies"] if "accuracy_without_copies" in summary["results"][0] else []
    rows = [["Features", "Classifier", "Accuracy", *fair, "SD over folds", *paper]]
    for row in summary["results"]:
        theirs = [f"{row['paper']:.2%}" if row["paper"] else ""] if paper else []
        ours = [f"{row[key]:.2%}" for key in ("accuracy", "accuracy_without_copies") if key in row]
        rows.append([row["features"], row["classifier"], *ours, f"{100 * row['std']:.2f}", *theirs])
    used = summary["settings"]
    scope = f"{used['clips']:,} clips, {used['classes']} classes, {used['folds']} folds"
    return "\n\n".join([columns(rows), f"{scope}.", *summary["warnings"]])
