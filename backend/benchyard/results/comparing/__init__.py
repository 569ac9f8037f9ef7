"""What compare, checks, pairs, limits and acceptance share: which results may be compared.

A comparison goes through these steps, and each feature takes those that it needs:

1. `queries` reads results as `rows.ResultRow`. `latest` reads each series' latest result, and
   `missing` adds a row for each result that a job failed to produce.
2. `problems` gives each row a key. Only rows with the same key are compared.
3. `aligning` merges different spellings of one problem, such as `threads=all` and `threads=32`.
4. `stale` drops the rows that a newer result has superseded.
5. `pooling` reduces the rows of several nodes to one value with a confidence interval.

`ancestry` finds where a run's branch forked, `runs` finds a run to compare with, and `histories`
reads the earlier results for a check. `inventory` and `labels` supply the names of nodes and
cases for the reply, `details` what results say about their arithmetic, and `commands` its next
steps.
"""
