"""The repository's decisions, packets and ADRs alike: finding, accepting and upholding them. No model is used."""
