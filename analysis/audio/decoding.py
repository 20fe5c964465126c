"""Audio files to blocks of samples, at their own rate, with damage reported rather than hidden."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count, takewhile
from types import SimpleNamespace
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
# nor any protocol to open them with. FLV and MPEG streams are left out too: they may add tracks
# midway, which PyAV mishandles.
_FFMPEG_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,matroska,mov,mp3,nistsphere,"
    "ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
_FFMPEG_ERRORS = (av.FFmpegError, OSError, ValueError)
_BLOCK_SAMPLES = 262_144
_GUESSED_LENGTHS = {"aac", "ac3", "amr", "avi", "eac3"}
_PADDING_SECONDS = 0.25  # lossy codecs may state this much more than they play
# The WAV, AIFF and AU families by their first bytes, with the header fields that sum to their size.
_SIZE_FIELDS = {
    b"RIFF": "<4xI",
    b"RIFX": ">4xI",
    b"RF64": "<20xQ",
    b"BW64": "<20xQ",
    b"riff": "<16xQ",
    b"FORM": ">4xI",
    b".snd": ">4xII",
    b"dns.": "<4xII",
}
_UNKNOWN_SIZE = 0x7F00_0000  # programs that write to a pipe state about 2 or 4 GB
_MAX_CAF_CHUNKS = 100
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
        sound = _open_with_libsndfile(opened, stack) or _open_with_ffmpeg(opened, stack)
        if sound.rate not in RATES or sound.channels > MAX_CHANNELS:
            raise InputError(
                f"{opened.name} has {sound.channels} channels at {sound.rate:,} Hz. The limits "
                f"are {MAX_CHANNELS} channels and {RATES[0]:,} to {RATES[-1]:,} Hz."
            )
        yield sound._replace(blocks=_checked(sound, opened.name))


def _open_with_libsndfile(opened: Opened, stack: ExitStack) -> Decoded | None:
    """WAV, AIFF, AU and CAF. FFmpeg turns some of their kinds, such as big-endian, into noise."""
    if opened.peek(0, 4) not in {*_SIZE_FIELDS, b"caff"}:
        return None

    def seek(offset: int, whence: int) -> None:
        # A damaged header can point anywhere, and an error in this callback would be printed.
        with suppress(OSError, OverflowError, ValueError):
            opened.file.seek(offset, whence)

    file = SimpleNamespace(read=opened.file.read, tell=opened.file.tell, seek=seek)
    try:
        sound = stack.enter_context(soundfile.SoundFile(file))
    except soundfile.SoundFileError:
        return None
    if not sound.frames or sound.subtype.startswith("MPEG"):
        return None
    size = _BLOCK_SAMPLES // sound.channels
    # SoundFile.blocks would pad a short read with the block before it.
    blocks = takewhile(len, (sound.read(size, "float32", always_2d=True) for _ in count()))
    return Decoded(sound.samplerate, sound.channels, sound.frames / sound.samplerate, blocks)


def _open_with_ffmpeg(opened: Opened, stack: ExitStack) -> Decoded:
    opened.file.seek(0)
    try:
        container = av.open(
            opened.file, "r", container_options=_FFMPEG_OPTIONS, metadata_errors="ignore"
        )
    except _FFMPEG_ERRORS as error:
        raise InputError(
            f"{opened.name} is not an audio file in a format that actionvec reads, or is truncated."
        ) from error
    stack.enter_context(container)
    if not container.streams.audio:
        raise InputError(f"{opened.name} has no audio track.")
    stream = container.streams.audio[0]
    if stream.codec_context is None:  # decoding it anyway would crash PyAV 14
        raise InputError(f"{opened.name} is damaged, or has a codec that actionvec cannot decode.")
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
    try:
        for block in sound.blocks:
            # Some editors save floats on the scale of 16- or 32-bit integers, but none go higher.
            if not np.abs(block).max() <= 2**31:
                raise InputError(f"{name} is damaged: some samples are infinite or not numbers.")
            frames += len(block)
            yield block
    except soundfile.SoundFileError as error:
        raise InputError(f"{name} cannot be decoded: it is truncated or damaged.") from error
    if frames / sound.rate < sound.stated_seconds - _PADDING_SECONDS:
        raise _truncated(name)


def _stated_seconds(container: InputContainer, stream: AudioStream) -> float:
    kind = container.format.name
    # An MP3 has a start time only if it has an encoder's header, which also states the length.
    if kind in _GUESSED_LENGTHS or (kind == "mp3" and not stream.start_time):
        return 0
    if stream.duration and stream.time_base and kind != "asf":  # ASF gives its longest track's
        seconds = float(stream.duration * stream.time_base)
    else:
        seconds = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    header = stream.codec_context.extradata or b""
    if header.startswith(b"OpusHead"):  # its length includes samples that players skip at the start
        seconds -= int.from_bytes(header[10:12], "little") / 48_000
    return max(0, seconds)


def _ends_early(opened: Opened) -> bool:
    """Spot cuts in the formats whose length the decoders take from whatever is left of the file."""
    head = opened.peek(0, 28).ljust(28, b"\0")
    if layout := _SIZE_FIELDS.get(head[:4]):
        stated = sum(struct.unpack_from(layout, head))
        return opened.size + 64 < stated < _UNKNOWN_SIZE  # some writers count the header twice
    if head[:4] == b"caff":
        end = 8
        for _ in range(_MAX_CAF_CHUNKS):
            kind, size = struct.unpack(">4sq", opened.peek(end, 12).ljust(12, b"\0"))
            end += 12 + max(0, size)  # a size of -1 means "to the end of the file"
            if kind == b"data" or end > opened.size:
                return end > opened.size
    if head[:4] == b"OggS":
        tail = opened.peek(max(0, opened.size - _MAX_OGG_PAGE), _MAX_OGG_PAGE)
        page = tail[tail.rfind(b"OggS\0") :]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False


def _truncated(name: str) -> InputError:
    return InputError(f"{name} is truncated: it ends before the length that it states.")
