"""Long work: background jobs, benchmarks, ablations and sweeps."""
