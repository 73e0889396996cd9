name: highstate
summary: The whole fleet applies its highstate at once, and has finished within 30 s.
class: machine-limit
duration: 1s
drain: 60s
minions:
  # A highstate begins with a fresh pillar anyway.
  - {name: web, count: 50, grains: {role: web}, skip_first_pillar: true}
# A top file in --file-root or --pillar-root takes the place of the one here.
files:
  top.sls: |
    base:
      '*': [sample.base, sample.web]
  sample/base.sls: |
    motd:
      file.managed:
        - name: {{ opts['cachedir'] }}/sample/motd
        - source: salt://sample/motd
        - makedirs: True
  sample/web.sls: |
    include: [sample.base]
    site:
      file.managed:
        - name: {{ opts['cachedir'] }}/sample/site.conf
        - source: salt://sample/site.conf
        - require: [{file: motd}]
  sample/motd: |
    This host is managed by Salt.
  sample/site.conf: |
    listen 8080;
pillar:
  top.sls: |
    base:
      '*': [sample]
  sample.sls: |
    site:
      name: {{ grains['id'] }}.example
      port: 8080
workloads:
  - {name: highstates, kind: state, sls: highstate, burst: 1, timeout: 60s}
checks:
  - latency: {workload: highstates, max: 30s}
  - error-rate: {max: 0%}
  - no-lost-return
  - intact
