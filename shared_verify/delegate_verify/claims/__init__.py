"""What a report claims, held against the facts. Nothing here reads text."""
