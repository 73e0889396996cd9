name: shop
port: 80
limits: {files: 1024, procs: 64}
