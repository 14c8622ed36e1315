"""What people look at: ramps, legends, cards and the report."""
