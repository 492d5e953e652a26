"""The live view, and the explorer. The widgets load on first use."""
