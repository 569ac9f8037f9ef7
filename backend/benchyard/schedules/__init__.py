"""Schedules, which submit a run at the times of a cron expression."""
