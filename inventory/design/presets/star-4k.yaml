version: 1
name: star-4k
servers: 512
planes:
  compute:
    transport: roce
    speed: 200G
    mtu: 9000
    tiers: 3
    radix: 64
    rails: 8
