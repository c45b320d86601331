"""Reading proposals and the log, and wording the contract's rejections."""
