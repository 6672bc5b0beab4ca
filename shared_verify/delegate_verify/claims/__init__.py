"""What a report claims and a goal demands, held against the evidence."""
