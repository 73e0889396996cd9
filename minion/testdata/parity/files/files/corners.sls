{% from 'app/map.jinja' import work, owner, group with context %}
{% set dir = work ~ '/corners' %}
{{ dir }}/a/b/:
  file.directory:
    - user: {{ owner }}
    - group: {{ group }}
    - mode: '2750'
    - makedirs: True
{{ dir }}/setuid:
  file.managed:
    - contents: x
    - user: {{ owner }}
    - mode: '4755'
{{ dir }}/by-number:
  file.managed:
    - contents: 5
    - user: {{ grains['uid'] or 1 }}
    - group: {{ grains['gid'] or 1 }}
{{ dir }}/blank:
  file.managed:
    - contents: ''
{{ dir }}/spaced:
  file.managed:
    - contents: "é\n\n  two  \n\n\n"
{{ dir }}/from-a-list:
  file.managed:
    - contents_pillar: app:users
{{ dir }}/from-two-keys:
  file.managed:
    - contents_pillar: [tier, 'app:motd']
{{ dir }}/local-copy:
  file.managed:
    - source: {{ dir }}/spaced
    - require: [{{ dir }}/spaced]
{{ dir }}/from-dev:
  file.managed:
    - source: salt://staged.sls?saltenv=dev
{{ dir }}/c/d/file:
  file.managed:
    - source: salt://assets/plain.txt
    - makedirs: True
    - dir_mode: 700
{{ dir }}/changed-twice:
  file.managed:
    - contents: first
  test.nop: []
changed-again:
  file.append:
    - name: {{ dir }}/changed-twice
    - text: [second, second, 3]
several-files:
  file.managed:
    - mode: 600
    - names:
      - {{ dir }}/one:
        - contents: one
      - {{ dir }}/two:
        - source: salt://assets/plain.txt
        - mode: 640
    - watch_in:
      - cmd: after-several
    - onchanges_in:
      - file: {{ dir }}/marker
after-several:
  cmd.wait_script:
    - name: salt://assets/greet.sh
{{ dir }}/marker:
  file.managed: []
{{ dir }}/guarded:
  file.managed:
    - contents: x
    - unless: test -d {{ work }}/old
{{ dir }}/made-once:
  file.managed:
    - contents: x
    - creates: {{ dir }}/made-once
    - onlyif: 'true'
{{ dir }}/copy:
  file.recurse:
    - source: salt://assets
    - user: {{ owner }}
    - group: {{ group }}
    - file_mode: keep
    - include_pat: '*.sh'
{{ work }}/old/all:
  file.recurse:
    - source: [salt://nothing, salt://assets/site]
    - include_empty: True
{{ dir }}/to-folder:
  file.symlink:
    - target: {{ dir }}/a
    - user: {{ owner }}
    - group: {{ group }}
through-the-link:
  file.directory:
    - name: {{ dir }}/to-folder
{{ dir }}/dangling:
  file.symlink:
    - target: nothing
dangling-goes:
  file.absent:
    - name: {{ dir }}/dangling
{{ dir }}/appended:
  file.append:
    - sources: [salt://assets/plain.txt, salt://assets/templated.sh]
    - context: {word: figs}
by-name-glob:
  cmd.run:
    - name: echo seen
    - onchanges:
      - file: {{ dir }}/from-*
rescue:
  cmd.run:
    - name: echo rescued
    - onfail:
      - sls: files.managed
