"""What every layer shares: the protocols, variables and draws, records, errors and limits."""
