"""The `report` stage: the files that users read. `options`, `source_text` and `merge` import no heavy library."""
