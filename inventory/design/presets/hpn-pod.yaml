# 15 segments of 136 servers. Each NIC's two ports lead into two halves that no switch joins.
version: 1
name: hpn-pod
servers: 2040
planes:
  compute:
    transport: roce
    speed: 200G
    trunk_speed: 400G
    mtu: 9000
    radix: 128
    rails: 8
    dual: true
    servers_per_leaf: 136
    uplinks: 60
    spines: 60
