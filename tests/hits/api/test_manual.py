import re

from support.factories import ratings_file, scores
from support.needs import ROOT
from tests.hits.researchers import Researcher, run_jobs, sounds, zip_of


def test_the_manuals_example_runs(live_server, tmp_path, monkeypatch, capsys):
    clips, metadata = sounds(classes=1)
    rows = [(clips[0].filename, rater, scores(dripping=3)) for rater in "abc"]
    (tmp_path / "clips.zip").write_bytes(zip_of({c.filename: c.wav for c in clips}).read())
    (tmp_path / "metadata.csv").write_text(metadata)
    (tmp_path / "ratings.csv").write_bytes(ratings_file(rows).read())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ACTIONVEC_URL", live_server.url)
    monkeypatch.setenv("MY_TOKEN", Researcher("researcher").token)

    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    # The jobs run here while the example waits, in place of a worker.
    names = {"run_jobs": run_jobs}
    exec(example.replace("time.sleep(0.5)", "run_jobs()"), names)
    assert "12 ratings to go" in capsys.readouterr().out
    assert names["vectors"][["category", "dripping"]].to_numpy().tolist() == [["drips", 9]]
