app:
  pkg: app
  mode: 0644
  owner: {{ grains.id }}
  conf: {path: /usr/etc, workers: 2}
