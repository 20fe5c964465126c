"""The decoder against libsndfile, and on the less usual files that people have."""

import io
from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from analysis.audio import find_audio, read_audio
from analysis.audio.decoding import decode
from analysis.errors import InputError
from analysis.files import open_file
from tests.analysis.audio.files import FORMATS, encoded, tone, upload

READ = {"AIFF", "AU", "CAF", "FLAC", "MP3", "NIST", "OGG", "RF64", "SVX", "W64", "WAV", "WAVEX"}
HEADERLESS = {"RAW", "SD2"}
RATE = 48_000


def decoded(content):
    with open_file(upload(content)) as opened, decode(opened) as sound:
        return np.concatenate(list(sound.blocks)), sound.rate


def by_libsndfile(content):
    return soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)


def variants(kind):
    """A file for each subtype, byte order and channel count that libsndfile writes and reads."""
    sound = np.stack([tone(0.5), tone(0.5)[::-1] / 2], axis=1)
    subtypes = soundfile.available_subtypes(kind)
    for subtype, endian, channels in product(subtypes, ["FILE", "LITTLE", "BIG"], [1, 2]):
        file = io.BytesIO()
        try:
            soundfile.write(file, sound[:, :channels], RATE, subtype, endian, kind)
            yield f"{subtype} {endian} {channels}", file.getvalue(), by_libsndfile(file.getvalue())
        except (ValueError, AssertionError, soundfile.SoundFileError):
            continue


@pytest.mark.parametrize("kind", sorted(soundfile.available_formats().keys() - HEADERLESS))
def test_what_libsndfile_writes_is_read_as_it_reads_it_or_refused(kind):
    files = list(variants(kind))
    assert files
    for name, content, (expected, rate) in files:
        if kind not in READ:
            with pytest.raises(InputError, match="in a format that actionvec reads"):
                decoded(content)
            continue
        samples, found_rate = decoded(content)
        # FFmpeg does not trim the last block of a Vorbis file that fits in one page.
        slack = 1024 if name.startswith("VORBIS") else 0
        assert (found_rate, len(samples)) == (rate, pytest.approx(len(expected), abs=slack)), name
        shared = min(len(samples), len(expected))
        np.testing.assert_allclose(samples[:shared], expected[:shared], atol=1e-5, err_msg=name)


@pytest.mark.parametrize("kind", sorted(READ))
def test_each_of_those_is_refused_when_cut_short(kind):
    for name, content, _ in variants(kind):
        if name.startswith("MPEG"):
            continue  # a cut of under a quarter of a second passes for a lossy codec's padding
        with pytest.raises(InputError, match="truncated"):
            decoded(content[: len(content) * 4 // 10])


@pytest.mark.parametrize(
    "kind",
    [
        *(kind for kind in FORMATS if kind[0] not in {"adts", "caf", "ipod", "webm"}),
        *(("wav", codec) for codec in ["adpcm_ms", "adpcm_ima_wav", "pcm_alaw"]),
        *(("aiff", codec) for codec in ["pcm_s16le", "pcm_s24be", "pcm_f32be", "adpcm_ima_qt"]),
        *(("caf", codec) for codec in ["pcm_s24be", "pcm_f32le"]),
        ("au", "pcm_s16be"),
    ],
    ids="-".join,
)
def test_what_ffmpeg_writes_is_the_tone_and_agrees_with_libsndfile(kind):
    content = encoded(*kind)
    samples, expected = decoded(content)[0], by_libsndfile(content)[0]
    assert 2 * RATE <= len(samples) <= 2.05 * RATE
    np.testing.assert_allclose(samples[: 2 * RATE], expected[: 2 * RATE], atol=1e-5)
    assert (samples[: 2 * RATE, 0] - tone()).std() < 0.02


def test_an_opus_file_that_skips_half_a_second_at_its_start_is_whole():
    content = Path(__file__).with_name("preskip.opus").read_bytes()
    expected, rate = by_libsndfile(content)
    assert len(read_audio(upload(content), rate=rate)) == len(expected)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"clip.{suffix}", "aac") for suffix in ["mov", "3gp", "mkv", "m4v"]),
        ("clip.avi", "libmp3lame"),
        ("clip.wmv", "wmav2"),
    ],
)
def test_a_video_is_found_and_gives_its_sound_though_the_picture_lasts_longer(
    tmp_path, name, codec
):
    with av.open(str(tmp_path / name), "w") as container:
        video = container.add_stream("mpeg4", rate=25)
        video.width = video.height = 16
        audio = container.add_stream(codec, rate=44_100, layout="mono")
        audio.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(tone(1, 44_100)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 44_100, 0
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        container.mux(audio.encode(frame) + audio.encode(None))
        for picture.pts in range(50):
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
    (path,) = find_audio(tmp_path)
    samples = read_audio(path, rate=16_000)
    assert len(samples) == pytest.approx(16_000, abs=1200)
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == 440
