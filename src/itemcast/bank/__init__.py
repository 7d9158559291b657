"""Item banks: the models, the readers and the pool generator."""
