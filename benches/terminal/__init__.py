"""fleet beside other multiplexers, each driven through its real client."""
