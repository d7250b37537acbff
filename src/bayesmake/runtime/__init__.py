"""What the Snakefile and its scripts need: the plan, the ledger, the store and the job runner."""
