import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from hits.models import Invitation
from hits.workflows.studies import accounts
from support.factories import command, make_study
from tests.hits.researchers import PASSWORD, Researcher, all_rows

pytestmark = pytest.mark.django_db


def link_in(text):
    return re.search(r"/join/\w+/", text)[0]


def join(link, name, password=PASSWORD):
    client = Client()
    client.post(link_in(link), {"username": name, "password1": password, "password2": password})
    return client


def log_in(name, password=PASSWORD, address="127.0.0.1", path="/login/"):
    return Client(REMOTE_ADDR=address).post(path, {"username": name, "password": password})


def test_the_first_link_works_once_and_its_account_owns_what_commands_made():
    earlier, link = accounts.invite_first(), command("invite")
    command("create_study", "study")
    join(link, "first", "12345678")
    assert not User.objects.exists()
    assert join(link, "first").get("/studies/study/team/").context["actor"].owns

    assert accounts.invite_first() is None
    for spent in (link, earlier):
        join(spent, "second")
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("first", True)]
    assert join(command("invite"), "second").get("/studies/study/").status_code == 404


def test_an_administrator_keeps_a_commands_study_after_sharing_it():
    make_study(clips=0)
    first, other = Researcher("first", is_superuser=True), Researcher("other")
    first.post("team/change/", username="Other", role="editor")
    assert [each.get().context["actor"].role for each in (first, other)] == ["owner", "editor"]


def test_a_study_cannot_lose_its_last_owner(owner):
    assert owner.api("put", "team/owner/", role="viewer").status_code == 400
    assert (
        "needs an owner"
        in owner.post("team/change/", username="owner", role="owner", was="owner", remove="").text
    )
    assert owner.get().context["actor"].owns


def test_an_invitation_gives_its_role_to_a_new_or_an_old_account(owner):
    new = join(owner.post("team/invite/", role="viewer").text, "new")
    assert new.get("/studies/study/").context["actor"].role == "viewer"
    old = Researcher("old")
    old.post(link_in(owner.api("post", "invitations/", role="editor").json()["url"]))
    assert old.get().context["actor"].role == "editor"


def test_invitations_end_with_time_and_with_their_makers_rights(study, owner):
    second = Researcher("second", study)
    theirs, stale = (each.post("team/invite/", role="owner").text for each in (second, owner))
    Invitation.objects.filter(inviter=owner.user).update(expires_at=F("expires_at") - timedelta(8))
    owner.api("delete", "team/second/")
    assert {Client().get(link_in(link)).status_code for link in (theirs, stale)} == {404}


def test_a_reset_link_changes_the_password_and_ends_old_sessions_and_tokens(owner):
    link, new = link_in(command("invite", "--reset", "OWNER")), "another-long-phrase"
    Client().post(link, {"new_password1": new, "new_password2": new})
    assert (log_in("owner").status_code, log_in("Owner", new).status_code) == (200, 302)
    assert (owner.get().status_code, owner.api("get", "").status_code) == (302, 401)


def test_guessing_is_throttled_without_locking_out_the_real_person(owner):
    assert {log_in("owner", "wrong").status_code for _ in range(5)} == {200}
    assert log_in("OWNER").status_code == 429
    assert log_in("owner", address="127.0.0.2").status_code == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert log_in("owner").status_code == 302
    assert [log_in(f"name{n}").status_code for n in range(51)][-2:] == [200, 429]


def test_a_name_is_locked_after_a_hundred_failures_from_anywhere(owner):
    for number in range(100):
        assert log_in("owner", "wrong", f"192.0.2.{number}").status_code == 200
    assert "Please wait 15 minutes" in log_in("owner").text


def test_a_login_forgives_only_its_own_failures(owner):
    for name in [*["owner"] * 4, *map(str, range(45))]:
        log_in(name, "wrong")
    assert log_in("owner").status_code == 302
    assert [log_in("owner", "wrong").status_code for _ in range(6)] == [200] * 5 + [429]
    assert AccessAttempt.objects.count() == 46


def test_a_failed_login_stores_nothing_that_was_typed(caplog):
    log_in("typed-as-name", "typed-as-password", "192.0.2.7", "/login/?next=/join/typed-link/")
    assert AccessAttempt.objects.count() == 1
    assert not re.search(r"typed|192\.0\.2", str(all_rows()) + caplog.text)


@pytest.mark.parametrize("wanted", ["//example.org/", "https://example.org/", "studies"])
def test_a_login_leads_only_to_this_site(owner, wanted):
    assert log_in("owner", path=f"/login/?next={wanted}").url == "/"


def test_a_token_is_shown_once_kept_as_a_digest_and_can_be_revoked(owner):
    secret = re.search(r"av_\w+", owner.post("/account/tokens/", name="notebook").text)[0]
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/v1/studies/").json()["count"] == 1
    assert secret not in str(all_rows()) + owner.get("/account/").text
    owner.post(f"/account/tokens/{owner.user.api_tokens.last().pk}/revoke/")
    assert script.get("/api/v1/studies/").status_code == 401


def test_a_suspended_account_is_out_of_both_doors(owner):
    Researcher("first", is_superuser=True).post(f"/people/{owner.user.pk}/")
    assert (owner.get().status_code, owner.api("get", "").status_code) == (302, 401)
    assert log_in("owner").status_code == 200
