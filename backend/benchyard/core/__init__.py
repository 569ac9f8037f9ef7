"""The vocabulary of server and worker: workloads, cases, measurements and their statistics."""
