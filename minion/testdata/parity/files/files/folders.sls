{% from 'app/map.jinja' import work, owner with context %}
{{ work }}/old/loose:
  file.directory:
    - user: {{ owner }}
    - dir_mode: 750
    - file_mode: 640
    - recurse: [user, mode]
{{ work }}/old/tidy/wanted:
  file.managed:
    - contents: wanted
{{ work }}/old/tidy:
  file.directory:
    - clean: True
    - exclude_pat: '*.keep'
    - require:
      - file: {{ work }}/old/tidy/wanted
{{ work }}/missing/parent:
  file.directory: []
{{ work }}/old/in-the-way:
  file.directory: []
{{ work }}/old/forced:
  file.directory:
    - force: True
{{ work }}/site:
  file.recurse:
    - source: salt://assets/site
    - template: jinja
    - exclude_pat: E@\.bak$
    - dir_mode: 750
    - file_mode: 640
{{ work }}/old/site:
  file.recurse:
    - source: salt://assets/site/
    - clean: True
    - maxdepth: 0
{{ work }}/no-site:
  file.recurse:
    - source: salt://assets/nothing
gone:
  file.absent:
    - names:
      - {{ work }}/old/doomed
      - {{ work }}/old/doomed-folder
      - {{ work }}/never-there
present:
  file.exists:
    - name: {{ work }}/old
not-present:
  file.missing:
    - name: {{ work }}/old
