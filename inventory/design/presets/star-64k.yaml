# The largest fat tree that switches of 64 ports can form.
version: 1
name: star-64k
servers: 8192
planes:
  compute:
    transport: roce
    speed: 200G
    mtu: 9000
    tiers: 3
    radix: 64
    rails: 8
