from importlib import import_module

from django.apps import AppConfig


class HitsConfig(AppConfig):
    name = "hits"

    def ready(self) -> None:
        """Importing these fills the registry of jobs."""
        for module in (
            "jobs.handlers",
            "jobs.modelling",
            "jobs.sharing",
            "jobs.predicting",
            "operations.mending",
            "simulation.rehearsals",
        ):
            import_module(f"hits.workflows.{module}")
