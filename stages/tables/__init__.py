"""Reads a table of any format, as users save it, into checked rows of text.

The entry is `Reader`: give it a table and a `Schema`, and it returns `Rows`. For a text file it goes through files.py
(bytes), header.py (separator and header), text.py (cells) and stray_lines.py (lines that are not data).
`read_edge_files` also reads dot.py's, graphml.py's and matrix_market.py's formats into such rows.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
