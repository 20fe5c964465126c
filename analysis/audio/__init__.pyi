from .reading import browser_copy as browser_copy
from .reading import find_audio as find_audio
from .reading import read_audio as read_audio
from .reading import stream_audio as stream_audio
