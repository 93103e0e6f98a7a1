"""From a table with a row per person to a Sample."""
