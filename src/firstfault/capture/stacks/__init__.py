"""Gets the stacks of a stopped process: a quick snapshot now, and gdb later if they are wanted."""
