# The installed units under real systemd, with libvirt and KVM, in a guest. It takes some minutes.

.PHONY: test-services
test-services: all static
	BUILD=$(BUILD) tests/services/run
