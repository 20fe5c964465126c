"""Looking after an installation and the personal data in it."""
