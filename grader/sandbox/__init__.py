"""The trusted side of the boundary: drives workers and believes only plain data."""
