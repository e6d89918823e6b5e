# shellcheck shell=sh
# Steps (see shell_steps.h) that read what is needed to undo a host's tuning.
for file in /etc/security/limits.d/90-starctl-* /etc/systemd/system/*.d/90-starctl-*; do
  [ ! -e "$file" ] || step "limits $file" cat "$file"
done

# Prints "FILE CPUS" for each interrupt of RDMA adapters. The arguments are their sysfs directories.
interrupt_affinities() {
  for adapter; do for irq in "$adapter"/device/msi_irqs/*; do
    list=/proc/irq/${irq##*/}/smp_affinity_list
    echo "$list $(cat "$list")"
  done; done
}
