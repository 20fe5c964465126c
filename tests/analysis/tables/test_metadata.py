import pytest

from analysis.errors import InputError
from analysis.tables import ClipRow, Reading, read_metadata
from tests.analysis.tables.files import upload


@pytest.mark.parametrize(
    "text",
    [
        "filename,fold,target,category,esc10,src_file\na.wav,1,0,dog,True,32\n",
        "slice_file_name,fsID,fold,classID,class\na.wav,32,1,0,dog\n",
        ",filename,fold,target,category,source\n0,a.wav,1.0,0.0,dog,32.0\n",
    ],
)
def test_common_layouts_give_the_same_clip(text):
    assert [clip[:6] for clip in read_metadata(upload(text))] == [(2, "a.wav", 1, 0, "dog", "32")]


@pytest.mark.parametrize("text", ["filename\na b.wav\n", "filename,fold,category\na b.wav,NA,NA\n"])
def test_only_the_filename_is_needed(text):
    assert read_metadata(upload(text)) == [ClipRow(2, "a b.wav", None, None, "", "")]


def test_identical_rows_are_one_clip():
    assert len(read_metadata(upload("filename,category\na,dog\na,dog\n"))) == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a;2", "row 3, column 'fold': 'a' has 2 here, but 1 in row 2"),
        ("b;-1", "'-1' is not a whole number"),
        ("b;1,000", "'1,000' is not a whole number"),
        ("Total;1", "'Total' is not the name of a clip"),
        (";1", "column 'filename': is empty"),
    ],
)
def test_bad_rows_are_named(row, cause):
    with pytest.raises(InputError, match=cause):
        read_metadata(upload(f"filename;fold\na;1\n{row}\n"))


def understood(content, **chosen):
    reading = Reading(chosen)
    clips = read_metadata(upload(content), reading)
    return clips, reading


def test_taus_scene_is_the_class_and_its_identifier_the_recording():
    text = "filename\tscene_label\tidentifier\tsource_label\naudio/a.wav\tpark\ttown-1\ta\n"
    (clip,), reading = understood(text)
    assert (clip.category, clip.source) == ("park", "town-1")
    assert dict(zip(reading.kept, clip.details, strict=True)) == {
        "identifier": "town-1",
        "source_label": "a",
    }


def test_fsd50ks_labels_and_split_are_kept_whole():
    labels = ",".join(f"Label_number_{number}" for number in range(20))
    (clip,), reading = understood(f'fname,labels,mids,split\n11,"{labels}",/m/x,train\n')
    assert (clip.category, clip.split) == (labels, "train")
    assert (reading.kept, clip.details) == (["labels", "mids", "split"], (labels, "/m/x", "train"))


def test_a_column_of_unknown_name_is_pointed_out_and_can_be_chosen():
    text = "filename,kind,tape\na.wav,dog,1\nb.wav,cat,1\nc.wav,hen,2\n"
    clips, reading = understood(text)
    assert clips[0].category == ""
    assert "'kind', 'tape' gives it, name it with --column category=NAME" in reading.warnings[0]
    assert "share a value in 'tape'" in reading.warnings[1]
    clips, reading = understood(text, category="Kind", source="tape")
    assert (clips[0].category, clips[0].source, reading.warnings) == ("dog", "1", [])
    assert reading.columns == {"filename": "filename", "category": "kind", "source": "tape"}


def test_a_role_can_be_left_without_a_column():
    (clip,), reading = understood("filename,label\na.wav,loud\n", category="")
    assert (clip.category, reading.kept) == ("", ["label"])


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"colour": "label"}, "'colour' is not a role"),
        ({"category": "kind"}, "no column called 'kind'"),
        ({"category": "label", "source": "label"}, "has two roles"),
    ],
)
def test_a_bad_choice_of_column_is_refused(chosen, cause):
    with pytest.raises(InputError, match=cause):
        understood("filename,label\na.wav,dog\n", **chosen)


@pytest.mark.parametrize(
    "content",
    [
        "é.mp4,children\u2019s tap\n",
        "é.mp4\tchildren\u2019s tap\tstreet\n",
        "path,class\né.mp4,children\u2019s tap\n",
        '{"file_name": "é.mp4", "label": "children\u2019s tap"}\n',
        '[\n {"file_name": "\\u00e9.mp4", "labels": ["children\u2019s tap"]}\n]',
        "filename,category\r\né.mp4,children\u2019s tap\r\n".encode("cp1252"),
        "filename\tcategory\r\né.mp4\tchildren\u2019s tap\r\n".encode("utf-16"),
    ],
    ids=["no header", "no header, tabs", "any name", "jsonl", "json", "excel", "unicode text"],
)
def test_tables_as_data_sets_ship_them_are_read(content):
    assert [(c.filename, c.category) for c in understood(content)[0]] == [
        ("é.mp4", "children\u2019s tap")
    ]


def test_audiosets_segments_say_which_column_to_name():
    text = '# A note\n# YTID, start, end, positive_labels\nabc, 0.0, 9.0, "/m/x,/m/y"\n'
    with pytest.raises(InputError, match=r"columns are 'YTID', .*--column filename=NAME"):
        understood(text)
    (clip,), _ = understood(text, filename="YTID")
    assert (clip.filename, clip.category) == ("abc", "/m/x,/m/y")


def test_columns_without_a_header_are_chosen_by_number():
    clips, _ = understood(
        "abc,30,dog,test\ndef,0,hen,train\n", filename="1", category="3", split="4"
    )
    assert [clip[1:7] for clip in clips] == [
        ("abc", None, None, "dog", "", "test"),
        ("def", None, None, "hen", "", "train"),
    ]


def test_a_broken_json_line_is_named():
    with pytest.raises(InputError, match="line 2: is not valid JSON"):
        understood('{"filename": "a.wav"}\n{"filename": \n')
