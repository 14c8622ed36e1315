"""One texture by itself: its mips, its formats, its files, and the sampler that reads it."""
