"""From a proposal's terms to the contract's gate, and the refusals that come back."""
