"""Many replicates of a learner on a sequence of losses, over lanes, threads and clusters."""
