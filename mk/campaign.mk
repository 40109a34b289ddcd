# The fault campaign takes most of an hour. Documentation/safety.md describes it.

.PHONY: campaign
campaign: test-programs
	BUILD=$(BUILD) tests/campaign/run

# Every pair of clocks under real KVM. It takes some minutes.
.PHONY: test-kvm
test-kvm: test-programs static
	BUILD=$(BUILD) KVM_CASES=all bats tests/cli/virt-kvm.bats
