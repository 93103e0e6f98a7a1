"""Readers of file formats, headers and cells."""
