"""A measuring process that notices no disturbance.

Other tests run beside it, and a disturbed process would be measured again.
"""

UNDISTURBED_CHILD = """
from benchyard_worker.harness import child, on_cpu
on_cpu.disturbances = lambda *counters: []
child.main()
"""
