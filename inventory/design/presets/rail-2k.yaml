version: 1
name: rail-2k
servers: 256
planes:
  compute:
    transport: roce
    speed: 400G
    mtu: 9000
    radix: 128
    rails: 8
    spines: 16
  # The servers fill 16 leaves. The other 14 are for the storage itself.
  storage:
    transport: roce
    speed: 200G
    trunk_speed: 400G
    mtu: 9000
    radix: 64
    servers_per_leaf: 16
    leaves: 30
    spines: 4
  management:
    transport: ethernet
    speed: 25G
    trunk_speed: 100G
    radix: 32
    servers_per_leaf: 16
    spines: 2
    ports: mgmt0
