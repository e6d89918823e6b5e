# shellcheck shell=sh
# Moves the interrupts of RDMA adapters to each adapter's own NUMA node. The arguments are their sysfs directories.
# The kernel manages some interrupts itself, and refuses to move those.
for adapter; do for irq in "$adapter"/device/msi_irqs/*; do
  cat "$adapter/device/local_cpulist" 2>/dev/null >"/proc/irq/${irq##*/}/smp_affinity_list" || true
done; done
