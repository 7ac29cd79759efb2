"""Run many samplers at once, each where a crash or a hang can harm nothing else."""
