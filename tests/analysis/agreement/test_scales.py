"""Agreement on other scales than the paper's, against independent implementations."""

import tracemalloc

import krippendorff
import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from analysis.agreement import (
    agreement_report,
    doubtful_actions,
    rater_correlations,
    retest_report,
    tallies,
)
from analysis.tasks.checking import check_task


def scale(low, high):
    block = {"name": "b", "prompt": "?", "scale": [low, high], "items": ["x", "y"]}
    return check_task({"blocks": [block]}).columns


def choices(count):
    block = {"name": "x", "prompt": "?", "choices": [f"c{n}" for n in range(count)]}
    return check_task({"blocks": [block]}).columns


def rated(columns, clips=24, raters=4, seed=0, dropped=0.0):
    """Each rater strays from the clip's own place on the scale, which is always the same."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        np.indices((clips, raters)).reshape(2, -1).T, columns=["filename", "rater"]
    )
    for at, (name, _, answers, _) in enumerate(columns):
        truth = np.random.default_rng(at).random(clips)[frame.filename]
        steps = np.rint((truth + rng.normal(0, 0.2, len(frame))).clip(0, 1) * (len(answers) - 1))
        frame[name] = np.array(answers)[steps.astype(int)]
        frame[name] = frame[name].mask(rng.random(len(frame)) < dropped / 2)
    return frame[rng.random(len(frame)) >= dropped]


def by_rater(ratings, names):
    return ratings.pivot(index="rater", columns="filename", values=list(names)).to_numpy(float)


def anova_icc(ratings, name):
    ratings = ratings.dropna(subset=name).groupby("filename").filter(lambda rows: len(rows) > 1)
    between, within = anova_lm(ols(f"{name} ~ C(filename)", ratings).fit())["mean_sq"]
    sizes = ratings.groupby("filename").size()
    raters = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    return (between - within) / (between + (raters - 1) * within)


@pytest.mark.parametrize("ends", [(0, 1), (1, 5), (-5, 5), (0, 100), (-500, 500)])
@pytest.mark.parametrize("dropped", [0, 0.3])
def test_alphas_match_the_krippendorff_package(ends, dropped, monkeypatch):
    monkeypatch.setattr(tallies, "BATCH", 7)
    ratings = rated(scale(*ends), dropped=dropped)
    report = agreement_report(ratings, None, scale(*ends))
    for names, section in {"xy": report, **report["per_action"]}.items():
        for level in ("ordinal", "interval"):
            wanted = krippendorff.alpha(by_rater(ratings, names), level_of_measurement=level)
            assert section["krippendorff_alpha"][level] == pytest.approx(wanted)


@pytest.mark.parametrize("dropped", [0, 0.3])
def test_sliders_lead_with_the_icc_of_a_one_way_anova_and_have_no_kappa(dropped):
    columns = scale(0, 100)
    crowd, lab = rated(columns, dropped=dropped), rated(columns, clips=10, raters=2, seed=1)
    section = agreement_report(crowd, lab, columns, bootstrap=100)["per_action"]["x"]
    shared = crowd[crowd.filename < 10].dropna(subset="x")
    sides = [shared, lab[lab.filename.isin(shared.filename)]]
    means = pd.concat(side.groupby("filename", as_index=False).mean() for side in sides)
    tables = {"crowd": crowd, "lab": lab, "pooled": pd.concat(sides), "lab_vs_crowd": means}
    assert section["icc"] == pytest.approx({k: anova_icc(v, "x") for k, v in tables.items()})
    low, high = section["intervals"]["icc"]["crowd"]
    assert low < section["icc"]["crowd"] < high
    assert (section["measure"], set(section["fleiss_kappa"].values())) == ("icc", {None})


def test_choices_have_statsmodels_kappa_and_nominal_alpha():
    columns = choices(6)
    even, uneven = rated(columns), rated(columns, dropped=0.3)
    report = agreement_report(even, None, columns, bootstrap=100)
    wanted = fleiss_kappa(aggregate_raters(even.x.to_numpy(str).reshape(24, 4))[0])
    assert report["fleiss_kappa"]["crowd"] == pytest.approx(wanted)
    low, high = report["intervals"]["fleiss_kappa"]["crowd"]
    assert low < wanted < high

    coded = by_rater(uneven.assign(x=uneven.x.str[1:]), "x")
    nominal = krippendorff.alpha(coded, level_of_measurement="nominal")
    assert agreement_report(uneven, None, columns)["krippendorff_alpha"] == {
        "nominal": pytest.approx(nominal),
        "ordinal": None,
        "interval": None,
    }


def test_sides_that_are_split_between_choices_agree_only_by_chance():
    split = rated(choices(2), clips=200, raters=2).assign(x=["c0", "c1"] * 200)
    assert abs(agreement_report(split, split, choices(2))["fleiss_kappa"]["lab_vs_crowd"]) < 0.2
    clear = split.assign(x=["c0", "c0", "c1", "c1"] * 100)
    assert agreement_report(clear, clear, choices(2))["fleiss_kappa"]["lab_vs_crowd"] == 1


def test_a_short_scale_leads_with_ordinal_alpha_and_keeps_statsmodels_kappa():
    ratings = rated(scale(-5, 5))
    section = agreement_report(ratings, None, scale(-5, 5))["per_action"]["x"]
    assert section[section["measure"]]["crowd"] == section["krippendorff_alpha"]["ordinal"]
    wanted = fleiss_kappa(aggregate_raters(ratings.x.to_numpy().reshape(24, 4))[0])
    assert section["fleiss_kappa"]["crowd"] == pytest.approx(wanted)


@pytest.mark.parametrize("columns", [scale(1, 5), scale(0, 1000), choices(3)])
def test_no_ratings_or_one_answer_throughout_leave_agreement_undefined(columns):
    same = rated(columns).assign(**{column.name: column.answers[-1] for column in columns})
    for ratings in (same, same[:0], same[:1]):
        report = agreement_report(ratings, ratings, columns, bootstrap=5)
        assert set(report[report["measure"]].values()) == {None}
        assert not doubtful_actions(ratings, columns)["disputed"]
        assert not rater_correlations(ratings, ratings, columns).correlation.any()
        assert not retest_report(ratings, ratings, columns)["per_action"]["x"]["value"]


@pytest.mark.parametrize("columns", [scale(0, 1000), choices(200)])
def test_memory_does_not_grow_with_the_square_of_a_scale(columns):
    ratings = rated(columns, clips=300)
    agreement_report(ratings[:8], None, columns)
    tracemalloc.start()
    agreement_report(ratings, None, columns, bootstrap=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_retest_pairs_each_raters_two_hearings():
    columns = scale(0, 100)
    first, second = rated(columns), rated(columns, seed=1).sample(30, random_state=0)
    found = retest_report(first, second, columns)
    pairs = first.loc[second.index], second
    stacked = pd.concat(each.assign(filename=range(30)) for each in pairs)
    assert (found["pairs"], found["raters"]) == (30, 4)
    assert found["per_action"]["y"]["value"] == pytest.approx(anova_icc(stacked, "y"))
    assert found["per_action"]["y"]["correlation"] == pytest.approx(pairs[0].y.corr(pairs[1].y))


def test_a_rater_is_correlated_with_the_labs_means():
    columns = scale(-50, 50)
    lab = rated(columns, clips=10, raters=1)
    crowd = pd.concat([lab, lab.assign(rater=1, x=-lab.x, y=-lab.y)])
    found = rater_correlations(crowd, lab, columns)
    assert found.to_dict("list") == {"clips": [10, 10], "correlation": pytest.approx([1, -1])}
