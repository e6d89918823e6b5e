version: 1
name: guests
hosts:
  - names: "gpu[1-4]"
switches:
  - names: "leaf[1-3]"
    role: leaf
    os: linux
  - names: "spine[1-2]"
    role: spine
    os: linux
planes:
  compute:
    transport: roce
    cables: cables.csv
    speed: 10G
    mtu: 9000
    dscp: 26
