"""Language models behind one protocol, and what an agent keeps of a conversation with one."""
