"""Run named samplers and the user's own, here or in worker processes.

`running.sample` validates the settings, finds the sampler in `registry`, calls the runner that the
entry names, and reads the draws that come back.
"""
