# No added features.
{}
