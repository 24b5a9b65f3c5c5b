"""One module per command. Each defines `command`, and its file name is the command's name.

Import the library inside `command`, so that `supfl --help` answers at once.
"""
