# The defaults of `inventory generate clos`, and of `zcube`.
version: 1
name: clos
servers: 32
planes:
  compute:
    transport: roce
    speed: 400G
    mtu: 9000
    tiers: 2
    radix: 64
    rails: 8
