"""The page for the bench and the API for the robot. Both parse, call the Campaign, and show."""
