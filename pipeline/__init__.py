"""What users touch, and what runs the stages: command line, jobs, store and Dask."""
