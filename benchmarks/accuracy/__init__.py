"""Accuracy and seconds per task on the embedded model, compared with AutoGen and smolagents."""
