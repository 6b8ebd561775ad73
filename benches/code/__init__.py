"""What reading the code costs: beside other tools, for a hand-in, and before an edit."""
