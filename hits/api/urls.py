from django.urls import include, path

from hits.api import rater
from hits.api.predicted import Timelines
from hits.api.schema import Schema
from hits.api.site import SiteAddress

urlpatterns = [
    path("assignments/<slug:token>/ratings/<int:position>/", rater.SaveRating.as_view()),
    path("assignments/<slug:token>/lease/", rater.RenewLease.as_view()),
    path("assignments/<slug:token>/headphones/", rater.AnswerHeadphones.as_view()),
    path("assignments/<slug:token>/attention/<int:number>/", rater.AnswerAttention.as_view()),
    path("assignments/<slug:token>/answers/", rater.AnswerQuestions.as_view()),
    path("assignments/<slug:token>/finish/", rater.Finish.as_view()),
    path("launches/<slug:code>/assignments/", rater.Arrive.as_view()),
    # After the rater's routes, which are in far more of a hurry.
    path("studies/", include("hits.api.study_urls")),
    path("address/", SiteAddress.as_view({"get": "retrieve", "put": "update"})),
    path("timelines/", Timelines.as_view({"post": "create"})),
    path("schema/", Schema.as_view(), name="schema"),
]
