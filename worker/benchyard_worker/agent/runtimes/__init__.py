"""The runtimes of this machine: how they are stored, built, tried and started."""
