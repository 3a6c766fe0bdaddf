"""Recording what concurrent clients did, and checking that some sequential order explains it."""
