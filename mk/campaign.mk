# The fault campaign takes most of an hour. Documentation/safety.md describes it.

.PHONY: campaign
campaign: test-programs
	BUILD=$(BUILD) tests/campaign/run
