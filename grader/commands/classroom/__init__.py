"""A whole class: export -> submissions -> grading processes -> records -> CSV and pages."""
