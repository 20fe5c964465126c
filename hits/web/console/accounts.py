"""Logging in, joining by a link, one's own account, and an administrator's list of people."""

from contextlib import suppress
from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from hits.web.console import forms
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    account_view,
    back,
    cleaned,
    errors_on,
    page_of,
    posted,
)
from hits.workflows.studies import accounts


@never_cache
@require_http_methods(READ + WRITE)
def login(request: Any) -> HttpResponse:
    form, status = forms.LoginForm(posted(request)), 200
    if form.is_valid():
        name, password = form.cleaned_data["username"], form.cleaned_data["password"]
        spelling = User.objects.filter(username__iexact=name).values_list("username", flat=True)
        if user := auth.authenticate(request, username=spelling.first() or name, password=password):
            auth.login(request, user)
            wanted = request.GET.get("next", "")
            is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
            return redirect(wanted if is_ours else "/")
        problem = "That name and password do not match an account."
        if request.axes_locked_out:
            problem, status = "Too many attempts. Please wait 15 minutes.", 429
        form.add_error(None, problem)
    context = {
        "form": form,
        "no_accounts": not User.objects.exists(),
        "unsent": "unsent" in request.GET,
    }
    return render(request, "console/login.html", context, status=status)


@account_view(*WRITE)
def logout(request: Request) -> HttpResponse:
    auth.logout(request)
    return redirect("login")


@never_cache
@require_http_methods(READ + WRITE)
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = accounts.find_invitation(secret)
    if invitation is None:
        return render(request, "console/join.html", status=404)
    form: Any
    if invitation.resets:
        form = SetPasswordForm(invitation.resets, posted(request))
    elif invitation.study and request.user.is_authenticated:
        form = forms.JoinForm(request.user, posted(request))
    else:
        form = forms.NewAccountForm(posted(request))
    if form.is_valid():
        with errors_on(form), suppress(IntegrityError):  # the name was taken this instant
            user = form.save(commit=False)
            accounts.accept(invitation, user)
            auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect("studies")
    return render(request, "console/join.html", {"form": form, "invitation": invitation})


@account_view(*READ, *WRITE)
def account(request: Request) -> HttpResponse:
    form = PasswordChangeForm(request.user, posted(request))
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    form.fields["old_password"].widget.attrs.pop("autofocus")
    tokens = request.user.api_tokens.order_by("pk")
    context = {"form": form, "token_form": forms.TokenForm(), "tokens": tokens}
    return render(request, "console/account.html", context)


@account_view(*WRITE)
def create_token(request: Request) -> HttpResponse:
    secret = accounts.create_token(request.user, **cleaned(forms.TokenForm(request.POST)))
    advice = "Whoever has it can do all that you can, until you revoke it."
    return show_secret(request, "Your API token", secret, advice, "/account/")


@account_view(*WRITE)
def revoke_token(request: Request, pk: int) -> HttpResponse:
    request.user.api_tokens.get(pk=pk).delete()
    return back(request, "The token has been revoked.")


@account_view(*READ, *WRITE)
def people(request: Request) -> HttpResponse:
    _require_administrator(request)
    if request.method == "POST":
        return show_link(request, accounts.invite(inviter=request.user), "/people/")
    everyone = User.objects.prefetch_related("user_permissions").order_by("username")
    context = {"page": page_of(request, everyone), "invitations": accounts.site_invitations()}
    return render(request, "console/people.html", context)


@account_view(*WRITE)
def withdraw_invitation(request: Request, pk: int) -> HttpResponse:
    _require_administrator(request)
    accounts.withdraw(pk)
    return back(request, "The link no longer works.")


@account_view(*WRITE)
def change_person(request: Request, pk: int) -> HttpResponse:
    _require_administrator(request)
    user, sent = User.objects.get(pk=pk), request.POST
    if "reset" in sent:
        return show_link(request, accounts.invite(inviter=request.user, resets=user), "/people/")
    # Only the boxes that were changed count, so that an old page undoes nobody else's change.
    ticked = {right: right in sent for right in ("spend", "active")}
    changes = {right: on for right, on in ticked.items() if sent.get(f"was_{right}") != str(on)}
    accounts.set_rights(user, **changes)
    if studies := ", ".join(map(str, accounts.left_ownerless(user))):
        messages.warning(request, f"Administrators now stand in as the owners of {studies}.")
    return back(request, f"The rights of {user} have been saved.")


def show_link(request: HttpRequest, url: str, return_to: str) -> HttpResponse:
    advice = f"Send it to them yourself. It works once, within {accounts.LINK_LIFE.days} days."
    return show_secret(request, "A one-time link", url, advice, return_to)


def show_secret(
    request: HttpRequest, title: str, secret: str, advice: str, return_to: str
) -> HttpResponse:
    """In the reply itself, since a message would keep the secret in the database."""
    context = {"title": title, "secret": secret, "advice": advice, "return_to": return_to}
    return render(request, "console/secret.html", context)


def _require_administrator(request: Request) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied("That is for administrators.")
