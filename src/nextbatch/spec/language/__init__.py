"""The language of rules, conditions and computed quantities. It is parsed, and never run as code."""
