"""The one forwarder of data and control: destinations, queues, retries and duplicates."""
