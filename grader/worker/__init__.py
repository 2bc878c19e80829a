"""The untrusted side: processes that import and call student code."""
