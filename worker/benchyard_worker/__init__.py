"""What runs on a node: the agent, the measuring harness and the kernels."""
