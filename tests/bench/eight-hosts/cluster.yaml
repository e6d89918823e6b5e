version: 1
name: eight-hosts
hosts:
  - names: h[1-8]
switches:
  - names: leaf
    role: leaf
    os: linux
planes:
  compute:
    transport: ethernet
    cables: cables.csv
    mtu: 9000
