"""Box files. Every reader returns a `BoxTable`; `source.read_boxes` picks the reader."""
