"""For teachers: checks on a run, and comparing teams over many runs."""
