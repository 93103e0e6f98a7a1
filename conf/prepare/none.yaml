# No preparation.
{}
