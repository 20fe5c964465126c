"""Backing up a whole installation to one file, and restoring it on either kind of database."""

from hits.workflows.operations.backups.backup import back_up
from hits.workflows.operations.backups.restore import restore
