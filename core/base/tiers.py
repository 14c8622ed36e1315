"""The tiers of `core`, from the bottom up. A module imports only from its own tier and the earlier ones."""

TIERS = "base", "texture", "scene", "render", "export", "audit", "present", "jobs"
