"""What the ORM lacks: locks, fast inserts and queries that are compiled once."""
