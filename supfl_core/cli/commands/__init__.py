"""One module per command. Each defines `command`, and its file name is the command's name.

A command that has the parameter `options: TaskOptions` gets all the flags for reading a task. So
that `supfl --help` answers at once, reach the library through `sf`, which loads a name when it is
first used, or import it inside the function.
"""
