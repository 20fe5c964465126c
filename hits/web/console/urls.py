from django.urls import include, path
from django.views.generic import TemplateView

from hits.web.console import (
    accounts,
    clips,
    jobs,
    launches,
    links,
    mending,
    overview,
    raters,
    results,
    rules,
    site,
    studies,
    uploads,
)
from hits.workflows.jobs.registry import KINDS

study = [
    path("", overview.overview, name="overview"),
    path("uploads/", uploads.uploads, name="uploads"),
    path("uploads/<int:pk>/", uploads.settle, name="settle-upload"),
    path("imports/<int:pk>/undo/", uploads.undo, name="undo-import"),
    path("rules/", rules.rules, name="rules"),
    path("preview/", rules.preview, name="preview"),
    path("manage/", mending.manage, name="manage"),
    path("rename/", mending.rename, name="rename"),
    path("copy/", mending.copy, name="copy"),
    path("delete/", mending.delete, name="delete"),
    path("team/", studies.team, name="team"),
    path("team/change/", studies.change_team, name="change-team"),
    path("team/invite/", studies.invite, name="invite"),
    path("launches/", launches.launch_list, name="launches"),
    path("launches/link/", launches.launch_link, name="launch-link"),
    path("launches/paid/", launches.launch_paid, name="launch-paid"),
    path("launches/<int:pk>/", launches.change_launch, name="change-launch"),
    path("launches/<int:pk>/participants/", links.link, name="link"),
    path("launches/<int:pk>/participants/paid/", links.mark_paid, name="mark-paid"),
    path("launches/<int:pk>/endings/", links.change_endings, name="change-endings"),
    path("payments/", launches.payment_list, name="payments"),
    path("payments/<int:pk>/", launches.payment, name="payment"),
    path("payments/<int:pk>/decide/", launches.decide_payment, name="decide-payment"),
    path("bonuses/<int:pk>/", launches.resolve_bonus, name="resolve-bonus"),
    path("raters/", raters.rater_list, name="raters"),
    path("raters/<int:pk>/", raters.rater, name="rater"),
    path("raters/<int:pk>/decide/", raters.decide, name="decide-rater"),
    path("raters/<int:pk>/erase/", raters.erase, name="erase-rater"),
    path("log/", overview.log, name="log"),
    path("clips/", clips.clip_list, name="clips"),
    path("clips/remove/", mending.remove_clips, name="remove-clips"),
    path("clips/<int:pk>/", clips.clip, name="clip"),
    path("clips/<int:pk>/audio.wav", clips.clip_audio, name="clip-audio"),
    path("heat-map/", clips.heat_map, name="heat-map"),
    path("map/", clips.cluster_map, name="map"),
    path("agreement/", overview.agreement_page, name="agreement"),
    path("downloads/", results.downloads, name="downloads"),
    path("data-card/", results.data_card, name="data-card"),
    path("benchmarks/", results.benchmarks, name="benchmarks"),
    path("benchmarks/<int:pk>/report/", results.report, name="report"),
    path("prediction/", results.prediction, name="prediction"),
    *(
        path(f"order/{name}/", jobs.ordering(kind), name=f"order-{name}")
        for name, kind in KINDS.items()
    ),
    path("jobs/<int:pk>/", jobs.job, name="job"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:pk>/files/<path:name>", jobs.job_file, name="job-file"),
]

urlpatterns = [
    path("", studies.index, name="studies"),
    path("new-study/", studies.create, name="new-study"),
    path("studies/<slug:study>/", include(study)),
    path("login/", accounts.login, name="login"),
    path("logout/", accounts.logout, name="logout"),
    path("join/<slug:secret>/", accounts.join, name="join"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.create_token, name="create-token"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("address/", site.address, name="address"),
    path("people/", accounts.people, name="people"),
    path("people/<int:pk>/", accounts.change_person, name="change-person"),
    path("invitations/<int:pk>/", accounts.withdraw_invitation, name="withdraw-invitation"),
    path(
        "api/v1/docs/", TemplateView.as_view(template_name="console/api_docs.html"), name="api-docs"
    ),
]
