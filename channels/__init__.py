"""One module or folder a platform: translation and transport, nothing else."""
