"""The DDS and KTX2 files that hold a texture with its mips."""
