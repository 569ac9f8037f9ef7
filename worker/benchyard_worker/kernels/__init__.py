"""One folder a workload, named after it, with `prepare(params, backend, team) -> Benchmark`."""
