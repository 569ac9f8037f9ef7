"""Everything that changes results and series. All new results go through `ingest.py`."""
