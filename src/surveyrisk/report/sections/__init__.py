"""Report sections, built from computed results."""
