"""What an instructor hands out: the kit, the bundle, a new assignment."""
