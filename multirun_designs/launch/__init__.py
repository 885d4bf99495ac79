"""Where runs run: a pool of local workers, or SLURM."""
