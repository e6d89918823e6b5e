version: 1
name: lab
extends: hgx-h100
# These are the real machine's, and the lab cannot raise them.
system:
  unlimited_memlock: any
  open_files: any
  min_free_disk: any
