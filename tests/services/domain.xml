<domain type='kvm'>
  <name>vm</name>
  <memory unit='MiB'>256</memory>
  <vcpu>2</vcpu>
  <os>
    <type arch='x86_64' machine='pc'>hvm</type>
    <kernel>/var/lib/libvirt/images/kernel</kernel>
    <initrd>/var/lib/libvirt/images/initrd</initrd>
    <cmdline>console=ttyS0 quiet mitigations=off no_timer_check cryptomgr.notests init_on_alloc=0 tsc=reliable</cmdline>
  </os>
  <features><acpi/></features>
  <cpu mode='host-passthrough'/>
  <clock><timer name='hpet' present='no'/></clock>
  <devices>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
    <serial type='file'><source path='/run/vm.console'/></serial>
    <channel type='pipe'>
      <source path='/run/vm.commands'/>
      <target type='virtio' name='commands'/>
    </channel>
  </devices>
</domain>
