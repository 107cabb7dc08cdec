"""A shell command as rules see it: its simple commands, and the files that each one touches.

Nothing here runs a command or looks at a disk. `reading.simple_commands` is the way in.
"""
