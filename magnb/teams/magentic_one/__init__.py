"""Magentic-One: `team` has its two loops, and `planner` the model calls that they make."""
