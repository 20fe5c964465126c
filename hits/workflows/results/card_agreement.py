"""The data card's paragraph on agreement."""

from analysis.wording import counted, joined
from hits.models import Study
from hits.workflows.results import measures, progress
from hits.workflows.results.measures import Measure, Report

IN_PROSE = {
    "fleiss_kappa": "Fleiss' kappa",
    "ordinal_alpha": "Krippendorff's ordinal alpha",
    "icc": "the intraclass correlation ICC(1,1)",
}
# By a block's `measure`: the alpha to give beside it, and what stands for a side's scores.
BESIDE = {
    None: ("ordinal", "median score"),
    "ordinal_alpha": ("interval", "median score"),
    "icc": ("interval", "mean score"),
    "fleiss_kappa": ("nominal", "commonest choice"),
}


def sentences(study: Study) -> list[str]:
    if not (measured := progress.agreement(study)):
        return ["Agreement has not been measured yet."]
    report, before = measured.screened, measures.blocks(measured.unscreened)
    blocks, figures = measures.blocks(report), []
    for name, section in blocks.items():
        found = _block(section, before[name], report["counts"]["shared_clips"])
        figures += [f"For “{name}”:", *found] if name and found else found
    for group, _, by_block in measures.by_group(report):
        if stated := _listed(dict(zip(blocks, by_block, strict=True))):
            figures.append(f"Within the group {group}, agreement was {stated}.")
    retests = {
        each.block if len(blocks) > 1 else "": each.measure for each in measures.retests(report)
    }
    if stated := _listed(retests):
        pairs = counted(report["test_retest"]["pairs"], "second hearing")
        figures.append(f"Test-retest reliability on {pairs}, measured likewise, was {stated}.")
    if not figures:
        return ["There are too few ratings to measure agreement."]
    has_words = any(each.get("measure") in (None, "fleiss_kappa") for each in blocks.values())
    method = f"Intervals come from {report['counts']['resamples']:,} resamples of the clips"
    method += "; the words are those of Landis and Koch (1977)." if has_words else "."
    return ["The unit of agreement is one answer about one clip.", *figures, method]


def _block(section: Report, unscreened: Report, shared_clips: int) -> list[str]:
    name = IN_PROSE[section.get("measure", "fleiss_kappa")]
    level, verdict = BESIDE[section.get("measure")]
    after, before = measures.leading(section), measures.leading(unscreened)
    alpha = measures.pick(section, "", "krippendorff_alpha", level)
    found = {
        "crowd": f"Within the crowd, {name} was {_stated(after['crowd'])}, against "
        f"{_stated(before['crowd'])} before exclusions. Krippendorff's {level} alpha was "
        f"{_stated(alpha)}.",
        "lab": f"Within the lab, {name} was {_stated(after['lab'])}.",
        "lab_vs_crowd": f"Between the lab's {verdict} and the crowd's, on the "
        f"{counted(shared_clips, 'clip')} that both rated, {name} was "
        f"{_stated(after['lab_vs_crowd'])}.",
    }
    return [sentence for kind, sentence in found.items() if after[kind].value is not None]


def _listed(by_block: dict[str, Measure]) -> str:
    return joined(
        _stated(measure) + f" for {block}" * bool(block)
        for block, measure in by_block.items()
        if measure.value is not None
    )


def _stated(measure: Measure) -> str:
    if measure.value is None:
        return "undefined"
    interval = "95% CI {:.2f} to {:.2f}".format(*measure.interval) if measure.interval else ""
    aside = "; ".join(filter(None, [measure.word, interval]))
    return f"{measure.value:.2f} ({aside})" if aside else f"{measure.value:.2f}"
