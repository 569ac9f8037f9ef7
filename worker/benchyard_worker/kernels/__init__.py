"""The code that is timed. Each workload has a folder with `prepare(params, backend, team)`."""
