"""The analyses that the papers' presets name. They compute tables and draw nothing."""
