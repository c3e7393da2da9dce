"""What the readers of text share: decoding, cells, and numbers as people write them."""
