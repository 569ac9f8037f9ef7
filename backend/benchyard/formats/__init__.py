"""Other tools' result files. Each format is one small parser, and all yield the same records."""
