"""The version, which a test holds equal to the manifest's."""

VERSION = "0.1.0"
