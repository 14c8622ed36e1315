"""The command line. `parser` lists the commands; each runs from the module of its name."""
