"""Running model-written code: in a process, a kernel or a container."""
