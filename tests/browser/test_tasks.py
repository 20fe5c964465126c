"""Tasks other than the paper's, from the console's editor to the export."""

import csv
import io

from msgspec.structs import replace
from playwright.sync_api import expect

from analysis.tasks.files import read_task
from hits.models import Rater, Rating, Study
from support.browser import PHONE, BrowserRater, axe_findings
from support.factories import command, make_study
from tests.hits.researchers import PASSWORD, Researcher

CAUSAL = read_task("causal-properties").task
SOUNDSCAPE = read_task("soundscape").task
REPLAY = """async (button) => {
  const { audio } = await import("/static/rating/player.js");
  button.click();
  await new Promise((resolve) => audio.addEventListener("ended", resolve));
}"""


def look(page):
    assert axe_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def build(page, task):
    """Type a task into the editor, which holds the paper's."""

    def fill(called, part, ends):
        box = page.get_by_role("group", name=called, exact=True)
        box.get_by_label("Name", exact=True).fill(part.name)
        box.get_by_label("Prompt").fill(part.prompt)
        if ends:
            box.get_by_label("From", exact=True).fill(str(ends[0]))
            box.get_by_label("To", exact=True).fill(str(ends[1]))
        else:
            box.get_by_label("One choice from a list").check()
            box.get_by_label("Choices").fill("\n".join(part.choices))
        return box

    for number, block in enumerate(task.blocks, 1):
        if number > 1:
            page.get_by_role("button", name="Add a block").click()
        box = fill(f"Block {number}", block, block.scale)
        if block.scale:
            box.get_by_label("Labels").fill("\n".join(block.labels))
            box.get_by_label("Items", exact=True).fill("\n".join(i.name for i in block.items))
        box.get_by_label("Shuffle").set_checked(block.shuffle)
    for number, question in enumerate(task.questions, 1):
        page.get_by_role("button", name="Add a question").click()
        fill(f"Question {number}", question, question.range)
    page.get_by_label("Repeated clips").fill(str(task.repeats))
    page.get_by_label("statements of my own").check()
    page.get_by_label("Statements", exact=True).fill("\n".join(task.eligibility))
    page.get_by_label("Instructions", exact=True).fill(task.instructions)


def test_heller_and_smiths_task_is_built_in_the_console_rated_and_found_in_trials(
    link, live_server, page, new_page
):
    Researcher("researcher", make_study(clips=2))
    page.goto(f"{live_server.url}/studies/study/rules/")
    page.get_by_label("Name").fill("researcher")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Edit the task").click()
    build(page, CAUSAL)
    expect(page.frame_locator("iframe").first.locator("main")).to_contain_text(CAUSAL.instructions)
    expect(page.get_by_label("Instructions", exact=True)).to_be_focused()
    look(page)
    page.get_by_role("button", name="Save the task").click()
    expect(page.get_by_text("The task has been saved.")).to_be_visible()
    study = Study.objects.get()
    assert study.task == CAUSAL

    rater = BrowserRater(new_page(viewport=PHONE, has_touch=True)).open(link(study))
    view = rater.page
    rater.press("I agree to take part")
    rater.go_on()
    expect(rater.alert).to_have_text("Please confirm each one, or say that you cannot.")
    look(view)
    for statement in CAUSAL.eligibility:
        view.get_by_label(statement).check()
    rater.go_on()
    view.get_by_label("How old are you?").fill("17")
    view.get_by_label("reduced").check()
    rater.go_on()
    expect(rater.alert).to_have_text("Please give a whole number from 18 to 120.")
    look(view)
    view.get_by_label("How old are you?").fill("41")
    rater.go_on()
    expect(view.locator("main")).to_contain_text(CAUSAL.instructions)
    rater.go_on()
    rater.set_volume()

    order, given = Rater.objects.get().order, {}
    expect(view.locator("[data-block=actions] .name")).to_have_text(order["actions"])
    expect(view.locator("[data-block=identity] label")).to_have_text(order["identity"])
    look(view)
    for position in range(1, 5):
        expect(rater.heading).to_have_text(f"Sound {position} of 4")
        rater.listen()
        answers = {
            column.name: str(column.answers[(at * position) % len(column.answers)])
            for at, column in enumerate(CAUSAL.columns)
        }
        given |= {(position, name): answer for name, answer in answers.items()}
        view.locator(".action input").first.focus()
        view.keyboard.type("".join(answers[n] for n in order["actions"] + CAUSAL.names[9:-1]))
        view.get_by_label(answers["identity"]).tap()
        rater.go_on()
    expect(rater.heading).to_have_text("Thank you, you are done")

    trials = list(csv.DictReader(io.StringIO(command("export", "study", "trials"))))
    assert {(int(row["position"]), row["item"]): row["value"] for row in trials} == given
    assert [row["hearing"] for row in trials[::17]] == ["1", "1", "2", "2"]
    assert {(row["plays"], row["rest_zero"]) for row in trials} == {("1", "0")}
    assert all(int(row["response_ms"]) >= int(row["listened_ms"]) for row in trials)
    assert Rater.objects.get().answers == {"age": 41, "hearing": "reduced"}


def test_sliders_start_unanswered_and_run_from_the_right_in_a_right_to_left_study(link, rater):
    texts = {"agree": "אני מסכים", "gaps": "חסרות {count}", "done_heading": "תודה"}
    task = replace(SOUNDSCAPE, language="he", direction="rtl", texts=texts, closing="להתראות")
    task = replace(task, eligibility=())
    page = rater.open(link(clips=2, task=task, attention_check="exclude")).page
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["he", "rtl"]
    rater.press("אני מסכים")
    rater.wait_for("instructions")
    rater.go_on()
    rater.set_volume()
    sliders, given = page.get_by_role("slider"), [100, 0, 50, 51, 49, 100, 50, 100]

    for _ in range(2):
        rater.listen()
        rater.go_on()
        expect(rater.alert).to_have_text("חסרות 8")
        expect(sliders.first).to_have_attribute("aria-valuetext", "No answer yet")
        for key in ("End", "Home", "Space", "ArrowLeft", "ArrowRight", "End"):
            page.keyboard.press(key)
            page.keyboard.press("Tab")
        sliders.nth(6).click()
        sliders.nth(7).click(position={"x": 2, "y": 10})
        page.reload()
        expect(page.locator(".value")).to_have_text(list(map(str, given)))
        look(page)
        rater.go_on()
        rater.wait_for("attention")
        rater.answer_attention()
    expect(rater.heading).to_have_text("תודה")
    expect(page.get_by_text("להתראות")).to_be_visible()
    for rating in Rating.objects.accepted():
        assert list(task.decode(rating.scores).values()) == given
    assert Rating.objects.accepted().count() == 2


def test_replays_and_rate_the_rest_0_are_recorded(link, rater):
    rater.start(link(clips=2)).listen()
    rater.page.locator("[data-part=play]").evaluate(REPLAY)
    rater.rate()
    rater.rate("1" * 20)
    expect(rater.heading).to_have_text("Thank you, you are done")
    kept = Rating.objects.order_by("position").values_list("plays", "rest_zero")
    assert list(kept) == [(2, True), (1, False)]
