"""Teams, people and invitations, and forms that are sent late or twice."""

from importlib import import_module

import pytest
from django.apps import apps
from django.test import Client

from hits.models import Invitation, Study
from hits.workflows.simulation.rehearsals import copy_for_rehearsal
from hits.workflows.studies import accounts, teams
from hits.workflows.studies.access import Actor, studies_of
from support.factories import command
from tests.hits.researchers import PASSWORD, Researcher


@pytest.fixture
def admin(db):
    return Researcher("admin", is_superuser=True)


def roles(researcher):
    return dict(studies_of(researcher.user).values_list("name", "role"))


def test_rehearsals_follow_their_studys_team_and_go_with_it(study, owner, admin):
    leaver = Researcher("leaver", study, "editor")
    copy_for_rehearsal(copy_for_rehearsal(study))
    assert list(roles(leaver).values()) == ["editor"] * 3
    teams.set_role(Actor(study), "leaver", None)
    assert roles(leaver) == roles(admin) == {}
    refused = owner.api("put", "/api/v1/studies/study-rehearsal-1/team/leaver/", role="viewer")
    assert "has the team of its study" in refused.text
    owner.post("delete/", name="study")
    assert not Study.objects.exists()


def test_stored_rehearsals_lose_their_own_teams_and_follow_the_first_study(study, owner):
    copy = Study.objects.create(name="copy", simulated=True, rehearsal_of=study)
    second = Study.objects.create(name="second", simulated=True, rehearsal_of=copy)
    left = Researcher("left", second, "editor")
    import_module("hits.migrations.0011_rehearsals_follow_teams").follow_teams(apps, None)
    assert (len(roles(owner)), roles(left), second.memberships.count()) == (3, {}, 0)


def test_an_invitation_raises_a_role_and_is_not_spent_on_lowering_one(study, owner):
    viewer = Researcher("viewer", study, "viewer")
    link = "/join/" + teams.invite(Actor(study), "editor").partition("/join/")[2]
    assert "already on the team" in owner.post(link).text
    viewer.post(link)
    assert (roles(owner), roles(viewer)) == ({"study": "owner"}, {"study": "editor"})


def test_adding_a_member_again_or_saving_an_old_page_changes_no_role(study, owner):
    editor = Researcher("editor", study, "editor")
    for was in ("", "owner"):
        page = owner.post("team/change/", username="editor", role="viewer", was=was)
        assert "already on the team, as editor" in page.text
    assert roles(editor) == {"study": "editor"}
    assert 'data-confirm="Take editor off' in owner.get("team/").text


def test_a_study_whose_only_owner_is_switched_off_passes_to_the_administrators(study, owner, admin):
    heir = Researcher("heir", study, "viewer")
    assert "owners of study" in admin.post(f"/people/{owner.user.pk}/", was_active=True).text
    admin.api("put", "team/heir/", role="owner")
    admin.api("delete", "team/admin/")
    assert (roles(heir), roles(admin)) == ({"study": "owner"}, {})


def test_an_old_page_of_people_does_not_switch_an_account_back_on(owner, admin):
    accounts.set_rights(owner.user, active=False)
    old = {"was_active": True, "was_spend": False, "active": "on"}
    admin.post(f"/people/{owner.user.pk}/", **old, spend="on")
    owner.user.refresh_from_db()
    assert (owner.user.is_active, owner.user.user_permissions.count()) == (False, 1)


def test_unused_links_are_listed_and_can_be_withdrawn(owner, admin):
    admin.post("/people/")
    command("invite", "--reset", "owner")
    first, second = admin.get("/people/").context["invitations"]
    admin.post(f"/invitations/{first.pk}/")
    assert command("invite", "--list", "--json")["links"] == {
        str(second.pk): "a new password for owner"
    }
    command("invite", "--withdraw", second.pk)
    assert not Invitation.objects.exists()


def test_a_form_sent_after_the_login_ended_leads_back_to_its_page(owner):
    browser, page = Client(), "/studies/study/downloads/"
    referer = {"Referer": f"http://testserver{page}"}
    login = browser.post("/studies/study/order/download/", headers=referer).url
    assert "was not done" in browser.get(login).text
    assert browser.post(login, {"username": "owner", "password": PASSWORD}).url == page


def test_a_double_click_makes_one_study_and_no_error(owner):
    form = {"name": "new", "raters_per_clip": 2, "clips_per_assignment": 5}
    for _ in range(2):
        assert owner.post("/new-study/", **form).redirect_chain == [("/studies/new/", 302)]
    assert "already a study" in owner.post("/new-study/", **form | {"raters_per_clip": 4}).text
    assert "already a study" in Researcher("other").post("/new-study/", **form).text
