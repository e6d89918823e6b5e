version: 1
name: rdma
stages:
  - name: reachability
    run: login
  - name: rdma
    run: rdma
