"""One loop (`base`), and one short file for each way of choosing who speaks."""
