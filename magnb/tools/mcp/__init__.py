"""Tools, resources and prompts from Model Context Protocol servers, through the official SDK."""
