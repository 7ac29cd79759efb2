"""Check MCMC draws against an exact posterior."""
