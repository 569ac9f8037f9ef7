"""Health, metrics, backups: what keeps an installation running."""
