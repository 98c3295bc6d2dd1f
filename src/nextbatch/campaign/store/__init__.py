"""The campaign file, its ledger of events, and the state that they add up to."""
