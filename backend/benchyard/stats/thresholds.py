"""The thresholds that alerts and checks share. Importing them does not load numpy."""

from datetime import timedelta

MAX_RERUNS = 6  # This many reruns, or later results, decide a suspected slowdown.
MIN_BASELINE_POINTS = 5  # Fewer points are too few to measure a segment's noise.
MAX_BASELINE_POINTS = 60
MIN_DETECTION_POINTS = 8  # The detector needs this many points to find two segments.
MIN_LASTING_POINTS = 10  # A shorter segment may be only an episode.
SHORT_HISTORY = 20  # One slow episode can fill half of a history that is shorter than this.
FLICKER_WINDOW = 250  # How many points are searched for earlier spikes of a count.
NEARBY_POINTS = 5  # Two change points within this distance may be the same change.
MIN_ABRUPT_SLOWDOWN = 0.04  # One result must be at least this much slower to become a suspect.
MIN_CHANGE = 0.015  # A smaller change is never reported.
MIN_NODE_SLOWDOWN = timedelta(hours=1)  # A shared machine is often slow for minutes at a time.
ASSUMED_NOISE = 0.02  # The standard deviation between runs, where the data cannot tell.

DEFAULT_THRESHOLD = 0.05  # The fraction of its speed that a series must lose to fail a check.
CHECK_HISTORY_RUNS = 30  # How many earlier runs a check reads.
ASSUMED_NOISE_DOF = 3  # A check weighs the assumed noise like this many degrees of freedom.
# For a whole check. It is under the documented 1%, because the noise is itself an estimate.
FALSE_FAILURE_RATE = 0.007
