# Both kinds of switch on both tiers, for `starlab up --blank`.
version: 1
name: mixed
hosts:
  - names: gpu[1-4]
switches:
  - {names: 'leaf[1,4]', role: leaf, os: sonic}
  - {names: 'leaf[2-3]', role: leaf, os: linux}
  - {names: spine1, role: spine, os: sonic}
  - {names: spine2, role: spine, os: linux}
planes:
  compute:
    transport: roce
    cables: cables.csv
    mtu: 9000
