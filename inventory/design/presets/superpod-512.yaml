# 4 pods of 4 units of 32 servers. In a pod, each rail has 4 leaves and 4 spines of its own.
version: 1
name: superpod-512
servers: 512
planes:
  compute:
    transport: infiniband
    speed: NDR
    tiers: 3
    radix: 64
    rails: 8
    units_per_pod: 4
    spine_group: rail
    spines: 4
    cores: 64
  # The servers fill 26 leaves. The other 11 are for the storage itself.
  storage:
    transport: infiniband
    speed: HDR
    radix: 40
    leaves: 37
    spines: 20
