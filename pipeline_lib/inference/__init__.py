"""From nuisances to estimates and intervals."""
