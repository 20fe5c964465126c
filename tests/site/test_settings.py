"""What the environment may say, and what the log may not."""

import logging

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile

from annotation_site import environment, logs
from annotation_site.storage import Bucket
from support import servers


def test_the_log_hides_tokens_passwords_and_keys_even_in_a_traceback(monkeypatch):
    monkeypatch.setenv("PROLIFIC_TOKEN", "Very-Secret_Value")
    error = ValueError("Token Very-Secret_Value at redis://me:hunter2@redis:6379/0")
    path = f"/api/v1/assignments/{'3f' * 16}/finish/"
    record = logging.makeLogRecord({"msg": path, "exc_info": (ValueError, error, None)})
    line = logs.Formatter().format(record)
    assert "/api/v1/assignments/[hidden]/finish/" in line
    assert "Token [hidden] at redis://[hidden]@redis:6379/0" in line


@pytest.mark.parametrize(
    ("read", "name", "value"),
    [
        (environment.database, "DATABASE_URL", "mysql://me:hunter2@host/name"),
        (environment.database, "DATABASE_URL", "postgresql://me:hunter2/#@host/name"),
        (environment.secret_key, "ACTIONVEC_SECRET_KEY", "hunter2"),
        (environment.storage, "ACTIONVEC_S3_BUCKET", "s3://bucket"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(read, name, value, monkeypatch, tmp_path):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as error:
        read(tmp_path)
    assert "hunter2" not in str(error.value)


def test_a_bucket_that_is_not_amazons_is_sent_no_optional_checksum(monkeypatch, tmp_path):
    sent = []
    with servers.s3_bucket() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        bucket = Bucket(**environment.storage(tmp_path)["OPTIONS"])
        events = bucket.connection.meta.client.meta.events
        events.register("before-send", lambda request, **_: sent.append(request))
        bucket.save("a.wav", ContentFile(b"sound"))
        assert bucket.open("a.wav").read() == b"sound"
    assert {"PUT", "GET"} <= {request.method for request in sent}
    assert not [request for request in sent if "checksum" in str(request.headers).lower()]
    assert Bucket(bucket_name="amazons").client_config.request_checksum_calculation is None
