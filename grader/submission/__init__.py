"""From an upload, as students make them, to the files that are graded."""
