"""For rules that few designs obey, or none: finding those that do, or the lines that conflict."""
