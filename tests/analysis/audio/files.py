"""Audio files in many formats, made in memory."""

import io

import av
import numpy as np
import soundfile

FORMATS = [
    ("wav", "pcm_u8"),
    ("wav", "pcm_s16le"),
    ("wav", "pcm_s24le"),
    ("wav", "pcm_s32le"),
    ("wav", "pcm_f32le"),
    ("wav", "pcm_f64le"),
    ("wav", "pcm_mulaw"),
    ("w64", "pcm_s16le"),
    ("aiff", "pcm_s16be"),
    ("caf", "alac"),
    ("flac", "flac"),
    ("mp3", "libmp3lame"),
    ("ogg", "libopus"),
    ("ipod", "aac"),
    ("adts", "aac"),
    ("webm", "libopus"),
]


def tone(seconds=2, rate=48_000, level=0.5):
    return (level * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype("float32")


def upload(content, name="clip.wav"):
    file = io.BytesIO(content)
    file.name = name
    return file


def encoded(kind, codec, seconds=2):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=kind) as container:
        container.metadata["title"] = "dog barking"
        stream = container.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(seconds)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 48_000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def saved(samples, rate=48_000, kind="WAV", subtype="FLOAT"):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=kind, subtype=subtype)
    return upload(buffer.getvalue())
