.PHONY: matrix test-slow
matrix:
	BUILD=$(BUILD) scripts/test matrix

test-slow:
	BUILD=$(BUILD) scripts/test slow
