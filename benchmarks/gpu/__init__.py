"""The tests and benchmarks that need a real GPU, in one command. See docs/gpu.md."""
