"""Pure sequential models of the contracts, shared by the fuzzer and the linearizability checker."""
