"""Tables with a row per area and period."""
