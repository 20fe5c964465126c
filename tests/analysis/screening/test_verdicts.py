import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.protocol import ACTION_NAMES
from analysis.screening import screen_by_agreement, screen_by_rule
from analysis.screening.verdicts import MAX_EXCLUDED_PER_CLIP
from analysis.simulation.scoring import CARELESS, HONEST, restyle
from support.careless import Scenario, rates, screen_studies
from support.live_study import run_study
from support.needs import real_data
from tests.analysis.ratings import frame, published, simulated, simulated_scores

ACTIONS = list(ACTION_NAMES)


def with_styles(ratings, styles, seed=0):
    scores = restyle(
        ratings[ACTIONS].values, ratings.rater.values, styles, np.random.default_rng(seed)
    )
    return pd.DataFrame(scores, columns=ACTIONS).assign(
        filename=ratings.filename.values, rater=ratings.rater.values
    )


def careless(ratings, **options):
    verdicts = screen_by_agreement(ratings, **options)
    return set(verdicts.index[verdicts["careless"]])


@pytest.fixture(scope="module")
def study():
    """Sixty raters, of whom rater 7 clicks at random."""
    return with_styles(simulated(200), {7: CARELESS["random"]})


@real_data
def test_the_papers_rule_finds_two_published_ratings_and_agreement_adds_none():
    verdicts = screen_by_rule(published())
    assert sorted(verdicts["high_scores"][verdicts["careless"]]) == [19, 20]
    assert careless(published()) == set()


@real_data
def test_among_real_ratings_the_careless_are_caught_and_the_honest_kept():
    result = rates(screen_studies(Scenario("a fifth careless"), published(), range(5))["all"])
    assert result.caught >= 0.97
    assert result.honest_excluded <= 0.015


@pytest.mark.parametrize("kind", sorted(set(CARELESS) - {"gives_up"}))
def test_a_careless_rater_is_caught_and_nobody_else(kind):
    assert careless(with_styles(simulated(100), {7: CARELESS[kind]})) == {7}


@pytest.mark.parametrize("kind", HONEST)
def test_an_unusual_use_of_the_scale_is_not_careless(kind):
    assert careless(with_styles(simulated(100), {7: HONEST[kind]})) == set()


def test_the_reason_states_the_evidence(study):
    verdict = screen_by_agreement(study).loc[7]
    assert verdict["clips"] == 10
    assert f"same 10 clips: agreement is {verdict['score']:z.2f}," in verdict["reason"]


@pytest.mark.parametrize("kind", ["all_zero", "first_action"])
def test_a_majority_with_one_answer_cannot_outvote_the_honest(kind):
    bloc = {rater: CARELESS[kind] for rater in range(150) if rater % 5 < 3}
    found = careless(with_styles(simulated(500), bloc))
    assert len(found - set(bloc)) <= 1
    assert len(found) > len(bloc) / 2


def test_three_clips_are_too_little_evidence(study):
    assert careless(study.drop(study.index[study.rater == 7][3:])) == set()


def test_repeated_rows_are_not_evidence(study):
    doubled = pd.concat([study, study[study.rater == 7]])
    pd.testing.assert_frame_equal(
        screen_by_agreement(doubled).sort_index(), screen_by_agreement(study).sort_index()
    )


def test_a_rater_without_peers_has_no_score(study):
    verdicts = screen_by_agreement(study[study.rater < 20])
    assert set(verdicts["score"]) == {None}
    assert not verdicts["careless"].any()


def test_two_raters_who_disagree_cannot_convict_each_other(study):
    pair = with_styles(simulated(10, 2), {0: CARELESS["random"]})
    pair[["filename", "rater"]] += 1000
    assert careless(pd.concat([study, pair])) == {7}


def test_a_trusted_rater_is_scored_but_never_careless(study):
    verdict = screen_by_agreement(study, trusted=[7], excluded=[7]).loc[7]
    assert verdict["score"] < 0.45
    assert not verdict["careless"]


def test_a_lab_that_agrees_perfectly_does_not_raise_the_standard(study):
    lab = pd.concat([study[study.rater >= 40].assign(rater=-number) for number in range(1, 6)])
    lab["filename"] += 1000
    assert careless(pd.concat([study, lab]), trusted=range(-5, 0), threshold=0.6) == {7}


def test_a_verdict_near_the_threshold_stays_as_it_was(study):
    study = with_styles(study, {9: lambda honest, rng: honest * (np.arange(10) < 2)[:, None]})
    just_under = screen_by_agreement(study).loc[9, "score"] - 0.01
    assert 9 not in careless(study, threshold=just_under)
    assert 9 in careless(study, threshold=just_under, excluded=[9])


def test_an_exclusion_is_lifted_when_the_evidence_no_longer_holds(study):
    assert careless(study, excluded=[3, 7]) == {7}


def test_clips_on_which_reliable_peers_disagree_convict_nobody():
    ratings = simulated(300)
    hard = ratings.filename.isin(ratings.filename[ratings.rater == 7])
    ratings.loc[hard, ACTIONS] = simulated(40)[ACTIONS].values[::4]
    assert screen_by_agreement(ratings).loc[7, "score"] < 0.45
    assert careless(ratings) == set()


def test_clips_that_keep_losing_raters_stop_convicting(study):
    excluded = {7}
    for newcomer in range(100, 110):
        study = pd.concat([study, study[study.rater == 7].assign(rater=newcomer)])
        study = with_styles(study, {newcomer: CARELESS["random"]}, seed=newcomer)
        excluded = careless(study, excluded=excluded)
        if newcomer not in excluded:
            break
    assert len(excluded) == MAX_EXCLUDED_PER_CLIP


@pytest.mark.parametrize("clips", [5, 10, 60])
def test_when_everyone_disagrees_nothing_is_bought_twice(clips):
    rng = np.random.default_rng(clips)
    unrelated = simulated_scores(3 * clips, 1).reshape(clips, 3, -1)
    assert not run_study(unrelated, rng).changes.any()


def test_a_live_study_ends_with_the_careless_replaced():
    outcome = run_study(
        simulated_scores(150),
        np.random.default_rng(0),
        careless_share=0.3,
        styles=[CARELESS["all_zero"], CARELESS["random"], CARELESS["one_click"]],
    )
    assert outcome.careless.sum() > 10
    assert (outcome.excluded != outcome.careless).sum() <= 1


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.data(), st.sampled_from(["a", "ab", "abcde"]))
def test_any_small_table_gives_one_verdict_per_rater(data, actions):
    digits = st.text("04", min_size=len(actions), max_size=len(actions))
    rows = data.draw(st.lists(st.tuples(st.integers(0, 6), st.sampled_from("pqrs"), digits)))
    for screen in (screen_by_agreement, screen_by_rule):
        verdicts = screen(frame(*rows, actions=actions), actions)
        assert sorted(verdicts.index) == sorted({rater for _, rater, _ in rows})
        assert "nan" not in str(verdicts.to_dict())


def test_a_threshold_below_chance_spares_a_rater_at_chance(study):
    assert careless(study, threshold=-1) == set()


def test_a_threshold_off_the_scale_is_refused(study):
    with pytest.raises(InputError, match="from -1 to 1"):
        screen_by_agreement(study, threshold=45)
