"""The experiments, figures and claims of the papers that motefield implements."""
