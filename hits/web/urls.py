from django.urls import include, path

from hits.web import audio, health, rating

urlpatterns = [
    path("audio/<slug:token>/clips/<int:position>.wav", audio.clip),
    path("audio/<slug:token>/headphones/<int:attempt>/<int:trial>.wav", audio.headphone_trial),
    path("audio/volume.wav", audio.volume, name="volume"),
    path("rate/<slug:code>/", rating.rate, name="rate"),
    path("rate/<path:rest>", rating.mangled),
    path("healthz", health.healthz),
    path("healthz/<slug:key>", health.probed),
    path("healthz/<slug:key>.wav", health.probed_audio),
    # Last, so that a rater's request is never matched against these.
    path("", include("hits.web.console.urls")),
]
