app:
  lookup: {port: 8443, limits: {files: 4096}}
  motd: |
    first line
    second line
  users: [ann, bob]
  empty: ''
tier: front
