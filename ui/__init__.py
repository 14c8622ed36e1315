"""What users touch: panels, the viewport and the command line."""
