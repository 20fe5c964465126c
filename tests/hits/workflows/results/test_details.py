import numpy as np
import pytest

from support.factories import command, import_clips, import_ratings, make_study


@pytest.fixture
def study(db, tmp_path):
    study = make_study(clips=0, actions=["tapping", "ringing"], raters_per_clip=1)
    (tmp_path / "m.csv").write_text(
        'fname,labels,split,source,file\n11,"Knock,Door",eval,7,x\n12,,,,'
    )
    (tmp_path / "r.csv").write_text("filename,rater,tapping,ringing,rt_ms,group\n11,a,4,0,812,=old")
    import_clips(study, None, tmp_path / "m.csv")
    import_ratings(study, tmp_path / "r.csv")
    return study


def test_further_columns_follow_the_usual_ones(study):
    assert command("export", "study", "vectors").splitlines() == [
        "filename,fold,target,category,tapping,ringing,clip_file,labels,source,split",
        '11,,,"Knock,Door",4.0,0.0,x,"Knock,Door",7,eval',
    ]
    assert command("export", "study", "ratings").splitlines() == [
        "filename,category,rater,source,status,tapping,ringing,group,rt_ms,"
        "clip_file,labels,clip_source,split",
        f'11,"Knock,Door",{study.raters.get()},imported,accepted,4,0,\'=old,812,x,"Knock,Door",7,eval',
    ]


def test_further_columns_stay_out_of_the_matrix_of_scores(study, tmp_path):
    command("export", "study", "ratings", "-o", tmp_path / "r.npz")
    arrays = np.load(tmp_path / "r.npz")
    assert (arrays["scores"].tolist(), arrays["rt_ms"].tolist()) == ([[4, 0]], ["812"])
