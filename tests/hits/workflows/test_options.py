"""Options that are declared once reach every door alike."""

from argparse import ArgumentParser
from dataclasses import MISSING

import pytest

from analysis.errors import InputError
from hits.api.serializers.options import serializer_for
from hits.management.flags import add_flags, read_flags
from hits.web.console.option_forms import form_for
from hits.workflows.jobs.registry import KINDS
from hits.workflows.options import Cents, Options, declared, option


class Sample(Options):
    colour: str = option(choices=["red", "Blue"])
    pay: Cents | None = option(None)
    count: int = option(3, limits=(1, 9), flag="--number")
    parts: tuple[str, ...] = option((), choices=["a", "b"])
    folder: str = option("", command_only=True)


def by_command(*words):
    parser = ArgumentParser()
    add_flags(parser, Sample)
    return read_flags(Sample, vars(parser.parse_args(words)))


def test_each_door_reads_the_same_values_and_no_request_names_a_folder():
    sent = {"colour": "Blue", "pay": "1.50", "parts": ["b"], "folder": "/"}
    form, body = form_for(Sample)(sent), serializer_for(Sample)(data=sent)
    assert form.is_valid()
    assert body.is_valid()
    wanted = Sample(colour="Blue", pay=150, count=3, parts=["b"])
    assert Sample(**form.cleaned_data) == Sample(**body.validated_data) == wanted
    assert by_command("blue", "--pay", "1.50", "--parts", "b") == wanted


def test_each_door_keeps_the_limits():
    sent = {"colour": "red", "count": 10}
    assert "count" in form_for(Sample)(sent).errors
    assert not serializer_for(Sample)(data=sent).is_valid()
    with pytest.raises(InputError, match="Count must be from 1 to 9"):
        by_command("red", "--number", "10")


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_jobs_form_and_endpoint_offer_its_own_defaults(kind):
    form, body = form_for(kind.options)(), serializer_for(kind.options)()
    remote = declared(kind.options, remote=True)
    assert list(form.fields) == list(body.fields) == [each.name for each in remote]
    for each in remote:
        if each.default is not MISSING and not each.upload:
            assert form[each.name].initial == body.fields[each.name].default == each.default
