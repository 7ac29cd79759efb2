"""Stan programs, run by stanli through the interface of BridgeStan."""
