"""An autograder for numerical machine-learning homework. docs/design.md has the map."""
