"""Speed and accuracy measurements, which are too slow or too noisy to be tests."""
