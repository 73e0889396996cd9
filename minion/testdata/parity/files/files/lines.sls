{% from 'app/map.jinja' import work, owner with context %}
{{ work }}/old/log:
  file.append:
    - text:
      - already   here
      - "two new\nlines (with $igns)"
{{ work }}/new/log:
  file.append:
    - source: salt://assets/site/index.html
    - makedirs: True
{{ work }}/nowhere/log:
  file.append:
    - text: x
{{ work }}/links/new:
  file.symlink:
    - target: ../from-source
    - makedirs: True
{{ work }}/old/wrong-link:
  file.symlink:
    - target: edited
    - user: {{ owner }}
{{ work }}/old/blocks-link:
  file.symlink:
    - target: edited
{{ work }}/old/yields-to-link:
  file.symlink:
    - target: edited
    - force: True
{{ work }}/nowhere/link:
  file.symlink:
    - target: edited
{{ work }}/no-target:
  file.symlink: []
