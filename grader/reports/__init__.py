"""From verdicts to results.json and the terminal."""
