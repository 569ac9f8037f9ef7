"""The command line. Modules here import what they need late, so that `--help` is quick."""
