"""What every page of a study shares: who may open it, forms' errors, and paging."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods

from analysis.errors import InputError
from hits.models import Job, Role
from hits.web.console.option_forms import form_for
from hits.workflows.jobs import uploads
from hits.workflows.options import Options
from hits.workflows.studies.access import Actor, open_study

View = Callable[..., HttpResponseBase]
Chosen = TypeVar("Chosen", bound=Options)
READ, WRITE = ("GET", "HEAD"), ("POST",)


class Request(HttpRequest):
    """A request from someone who has logged in."""

    user: User


def account_view(*methods: str) -> Callable[[View], View]:
    """A page for anyone with an account. A mistake sends them back, with its message."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, **arguments: Any) -> Any:
            try:
                return view(request, **arguments)
            except ObjectDoesNotExist:
                raise Http404 from None
            except InputError as error:
                messages.error(request, str(error))
                return back(request)

        return never_cache(_after_login(require_http_methods(methods)(guarded)))

    return decorate


def _after_login(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if request.user.is_authenticated:
            return view(request, **arguments)
        if request.method in READ:
            return redirect_to_login(request.get_full_path())
        # Logging in cannot send the form again, so it leads to the page that the form was on.
        page = urlsplit(back(request)["Location"])._replace(scheme="", netloc="").geturl()
        return redirect_to_login(page, reverse("login") + "?unsent=1")

    return checked


def study_view(role: Role, *methods: str, files: bool = False) -> Callable[[View], View]:
    """A page for a study's team, from this role up. The view is given their `Actor`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, study: str, **arguments: Any) -> HttpResponseBase:
            actor = open_study(request.user, study)
            actor.require(role)
            # The CSRF check reads the body, so it waits until we know whether files are welcome.
            with uploads.files_of(request) if files else nullcontext():
                return csrf_protect(view)(request, actor, **arguments)

        return csrf_exempt(account_view(*methods)(guarded))

    return decorate


def show(request: HttpRequest, actor: Actor, template: str, /, **context: Any) -> HttpResponse:
    context |= {"actor": actor, "study": actor.study}
    return render(request, f"console/{template}.html", context)


def back(request: HttpRequest, message: str = "") -> HttpResponse:
    """Return to the page that the request came from."""
    if message:
        messages.success(request, message)
    url = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(url, request.get_host())
    loops = request.method in READ and url == request.build_absolute_uri()
    return redirect(url if is_ours and not loops else "/")


def to_job(job: Job) -> HttpResponse:
    return redirect("job", job.study.name, job.pk)


def posted(request: HttpRequest) -> Any:
    """The data for a page's form, which stays unbound until it is sent."""
    return request.POST if request.method == "POST" else None


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The data of a form that has no page of its own on which to show errors."""
    if not form.is_valid():
        raise InputError(
            "\n".join(f"{field.label}: {error}" for field in form for error in field.errors)
        )
    return form.cleaned_data


def chosen(options: type[Chosen], data: Any) -> Chosen:
    return options(**cleaned(form_for(options)(data)))


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a workflow's refusal above the form, and keep what was typed."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))
