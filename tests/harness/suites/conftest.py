"""Suites as they are written for gradescope-utils. test_existing_suites.py grades with them."""

collect_ignore_glob = ["*"]
