"""What rules look at: indicators and predicates, computed once over a market."""
