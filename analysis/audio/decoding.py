"""Audio files to blocks of samples, at their own rate, with damage reported rather than hidden."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import NamedTuple

import av
import numpy as np
import soundfile
from av.audio.stream import AudioStream
from av.container import InputContainer

from analysis.errors import InputError
from analysis.files import Opened

MAX_CHANNELS = 32
RATES = range(1_000, 768_001)

# FFmpeg also reads playlists, which name other files and URLs. It gets neither those formats
# nor any protocol to open them with.
_FFMPEG_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
_FFMPEG_ERRORS = (av.FFmpegError, OSError, ValueError)
_BLOCK_SAMPLES = 262_144
_PADDING_SECONDS = 0.25  # lossy codecs may state this much more than they play
_SIZE_FIELDS = {b"RIFF": "<4xI", b"RF64": "<20xQ", b"riff": "<16xQ", b"FORM": ">4xI"}
_UNKNOWN_SIZE = 0x7F00_0000  # programs that write to a pipe state about 2 or 4 GB
_MAX_OGG_PAGE = 65_307
_MP3_JUNK_PACKETS = 10


class Decoded(NamedTuple):
    rate: int
    channels: int
    stated_seconds: float  # 0 unless the file states its length
    blocks: Iterator[np.ndarray]  # float32, frames x channels


@contextmanager
def decode(opened: Opened) -> Iterator[Decoded]:
    """The first audio track of a file, whose format is told from its content."""
    if _ends_early(opened):
        raise _truncated(opened.name)
    with ExitStack() as stack:
        sound = _open_plain_wav(opened, stack) or _open_with_ffmpeg(opened, stack)
        if sound.rate not in RATES or sound.channels > MAX_CHANNELS:
            raise InputError(
                f"{opened.name} has {sound.channels} channels at {sound.rate:,} Hz. The limits "
                f"are {MAX_CHANNELS} channels and {RATES[0]:,} to {RATES[-1]:,} Hz."
            )
        yield sound._replace(blocks=_checked(sound, opened.name))


def _open_plain_wav(opened: Opened, stack: ExitStack) -> Decoded | None:
    """libsndfile opens these at once, where FFmpeg spends 15 ms probing for a DTS stream."""
    if opened.peek(0, 4) != b"RIFF":
        return None
    try:
        wav = stack.enter_context(soundfile.SoundFile(opened.file))
    except soundfile.SoundFileError:
        return None
    if not wav.frames or not wav.subtype.startswith(("PCM", "FLOAT")):
        return None
    blocks = wav.blocks(_BLOCK_SAMPLES // wav.channels, dtype="float32", always_2d=True)
    return Decoded(wav.samplerate, wav.channels, wav.frames / wav.samplerate, blocks)


def _open_with_ffmpeg(opened: Opened, stack: ExitStack) -> Decoded:
    opened.file.seek(0)
    try:
        container = av.open(opened.file, "r", options=_FFMPEG_OPTIONS, metadata_errors="ignore")
    except _FFMPEG_ERRORS as error:
        raise InputError(f"{opened.name} is not an audio file, or is truncated.") from error
    stack.enter_context(container)
    if not container.streams.audio:
        raise InputError(f"{opened.name} has no audio track.")
    stream = container.streams.audio[0]
    frames = _float_frames(container, stream, opened.name)
    first = next(frames, None)
    if first is None:
        raise InputError(f"{opened.name} holds no samples.")
    blocks = (frame.to_ndarray().reshape(frame.samples, -1) for frame in chain([first], frames))
    seconds = _stated_seconds(container, stream)
    return Decoded(first.sample_rate, first.layout.nb_channels, seconds, blocks)


def _float_frames(
    container: InputContainer, stream: AudioStream, name: str
) -> Iterator[av.AudioFrame]:
    # Codecs give a few milliseconds at a time, which is too little for numpy to be quick.
    to_float = av.AudioResampler(format="flt", frame_size=_BLOCK_SAMPLES // 8)
    try:
        for frame in _frames(container, stream):
            frame.pts = None
            yield from to_float.resample(frame)
        yield from to_float.resample(None)
    except _FFMPEG_ERRORS as error:
        raise InputError(
            f"{name} cannot be decoded: it is truncated, is damaged, or changes format midway."
        ) from error


def _frames(container: InputContainer, stream: AudioStream) -> Iterator[av.AudioFrame]:
    # Taggers leave data between and after an MP3's frames, which players skip.
    allowance = _MP3_JUNK_PACKETS if container.format.name == "mp3" else 0
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            if not allowance:
                raise
            allowance -= 1


def _checked(sound: Decoded, name: str) -> Iterator[np.ndarray]:
    frames = 0
    for block in sound.blocks:
        # Some editors save floats on the scale of 16- or 32-bit integers, but none go higher.
        if not np.abs(block).max() <= 2**31:
            raise InputError(f"{name} is damaged: some samples are infinite or not numbers.")
        frames += len(block)
        yield block
    if frames / sound.rate < sound.stated_seconds - _PADDING_SECONDS:
        raise _truncated(name)


def _stated_seconds(container: InputContainer, stream: AudioStream) -> float:
    kind = container.format.name
    # FFmpeg guesses these lengths from the bit rate. An MP3 with a start time states its own.
    if kind in {"aac", "ac3", "amr"} or (kind == "mp3" and not stream.start_time):
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def _ends_early(opened: Opened) -> bool:
    """Spot cuts in the formats whose length FFmpeg takes from whatever is left of the file."""
    head = opened.peek(0, 28).ljust(28, b"\0")
    if layout := _SIZE_FIELDS.get(head[:4]):
        (stated,) = struct.unpack_from(layout, head)
        return opened.size + 64 < stated < _UNKNOWN_SIZE  # some writers count the header twice
    if head[:4] == b"OggS":
        tail = opened.peek(max(0, opened.size - _MAX_OGG_PAGE), _MAX_OGG_PAGE)
        page = tail[tail.rfind(b"OggS\0") :]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False


def _truncated(name: str) -> InputError:
    return InputError(f"{name} is truncated: it ends before the length that it states.")
