"""The two folders that every host is given: the bundle (Python, an init, a shell, libc) and our own code."""
