"""What the fleet itself costs, at a usual size and at ten times that."""
