"""Changes the textures of a glTF file, and passes everything else through."""
