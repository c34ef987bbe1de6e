"""From what a user asks for to a scenario: scripts, parameters, choices and settings."""
