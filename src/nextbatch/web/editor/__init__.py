"""The one editor of a spec, for starting and for changing. It knows forms, but no routes."""
