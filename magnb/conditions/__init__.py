"""When to stop. Combine conditions with `|` and `&`."""
