"""Units, formulas, element data and quantities derived from a composition."""
