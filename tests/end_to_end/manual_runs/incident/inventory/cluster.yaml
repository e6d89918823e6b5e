version: 1
name: lab
hosts:
  - names: "gpu[01-16]"
    profile: "/run/starlab/profile.yaml"
switches:
  - names: "leaf[1-4]"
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
