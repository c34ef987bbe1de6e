"""RPL in storing mode (RFC 6550), with MRHOF (RFC 6719) and OF0 (RFC 6552)."""
