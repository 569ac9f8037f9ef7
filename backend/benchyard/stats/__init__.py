"""Statistics as pure functions over numbers. Nothing here reads a table or a request.

The functions work on logarithms, so that noise and changes are relative:

- A *log speed* is the natural logarithm of a speed. Higher is better, whatever the unit.
- A *log time* is a log speed with the opposite sign. Higher is worse.
- A *segment* is the part of a history between two change points. The API calls it a level.
- A *suspect* is a slowdown that later results have neither confirmed nor dismissed as noise.
- An *episode* is a few consecutive results that are unusually slow or fast.

"Slow" and "fast" stand for worse and better in units that are no speeds, such as memory.
"""
