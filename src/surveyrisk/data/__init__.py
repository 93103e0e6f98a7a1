"""Loading of files and simulated datasets into a Sample."""
