"""A pytest plugin that makes Hypothesis try the same examples in every run, without a deadline."""

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
