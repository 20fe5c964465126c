"""Setting a study up: its rules, its team, its clips and imported ratings."""
