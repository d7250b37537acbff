"""What the Snakefile and its scripts need: the plan, the ledger and the job runner."""
