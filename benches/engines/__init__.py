"""Runs as jobs of a scheduler: a real Slurm, and a stand-in that has room for a thousand."""
