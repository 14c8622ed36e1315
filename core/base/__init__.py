"""What every other tier builds on: errors, limits, options, tasks, files, the cache and the compiler."""
