"""`hydra/launcher=slurm`: a study as job arrays that need nobody to watch them."""
