"""The processes of a running site, and their supervisor."""
