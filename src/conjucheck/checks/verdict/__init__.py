"""The verdict, and its explanation. Start at `assessment.assess`."""
