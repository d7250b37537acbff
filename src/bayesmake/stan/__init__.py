"""Everything that touches CmdStan."""
