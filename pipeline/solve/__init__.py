"""The `solve` stage: answers sources in batches, keeps each batch, and solves only those that no kept batch holds."""
