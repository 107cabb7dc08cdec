"""What happened over a period: the counts of the overview, incidents, and the report."""
