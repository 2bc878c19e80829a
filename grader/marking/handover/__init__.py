"""Has the worker do what the suite asks for, wherever that would run a submission's bytes.

That is starting a process, running a file or a text, and unpickling. The course's own files and
texts are still run and unpickled here, where student code cannot touch the result.
"""
