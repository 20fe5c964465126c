"""Keeping tokens and credentials out of the log, whichever library writes them."""

import logging
import os
import re

from annotation_site.outages import is_outage

SECRET_VARIABLE = re.compile("KEY|PASSWORD|SECRET|TOKEN")
# Assignment tokens and launch codes, and the user and password in a URL.
SECRET_TEXT = re.compile(r"\b[0-9a-f]{24,}\b|(?<=://)[^/\s]+(?=@)")
# Anything shorter would also match ordinary words.
SHORTEST_SECRET = 12
HIDDEN = "[hidden]"


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # An outage fails every sweep, and their tracebacks would say nothing more.
        if record.exc_info and is_outage(error := record.exc_info[1]):
            record.exc_text = str(error)
        text = super().format(record)
        if record.name == "celery.beat":  # It adds its whole stack to each message that fails.
            text = text.partition("\n")[0]
        for name, value in os.environ.items():
            if SECRET_VARIABLE.search(name) and len(value) >= SHORTEST_SECRET:
                text = text.replace(value.strip(), HIDDEN)
        return SECRET_TEXT.sub(HIDDEN, text)
