# Our latencies beside perf's and rtla's, a host's hog under real KVM, and a spike in a million.

.PHONY: test-latency
test-latency: test-programs static
	@scripts/deps bench
	BUILD=$(BUILD) tests/latency/run
