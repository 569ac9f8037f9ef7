"""What the server needs to know of the rules without loading numpy."""

MOST_RERUNS = 6
LEAST_BASELINE = 5  # Fewer points than this are too few to measure a level's noise.
LEAST_HISTORY = 8  # Points before the detector can find two levels.
MOST_BASELINE = 60
LASTING_LEVEL = 10  # A level of fewer points may be a passing spell.
SMALLEST_SURPRISE = 0.04
NEARBY = 5  # Changes within this many points of each other may be one and the same.
