version: 1
name: six-guests
hosts:
  - names: gpu[1-6]
switches:
  - names: leaf[1-2]
    role: leaf
    os: linux
planes:
  compute:
    transport: roce
    cables: cables.csv
    mtu: 9000
