"""The version, which a test holds equal to the manifest's."""

VERSION = "0.2.0"
