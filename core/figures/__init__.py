"""Pictures for people: legends, plates, sheets and reports."""
