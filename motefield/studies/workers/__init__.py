"""The processes that do a sweep's runs."""
