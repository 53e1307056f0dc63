"""Reading, converting and resizing images."""
