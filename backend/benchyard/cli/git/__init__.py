"""The option `--git`, which reads the measured commit from a checkout or from CI variables."""
