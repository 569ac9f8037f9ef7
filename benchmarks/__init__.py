"""Speed, measured beside the peers. See docs/performance.md."""
