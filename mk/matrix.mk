.PHONY: matrix
matrix:
	BUILD=$(BUILD) scripts/test matrix
