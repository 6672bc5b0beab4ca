"""Takes a delegation through the stages: contract, evidence, claims, checks, envelope and ledger."""
