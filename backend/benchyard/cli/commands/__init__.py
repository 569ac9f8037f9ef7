"""The commands. `cli.main` lists them, and imports only the module of the one that runs."""
