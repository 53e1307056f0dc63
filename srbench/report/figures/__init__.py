"""The plots and crops of a report, drawn with matplotlib."""
