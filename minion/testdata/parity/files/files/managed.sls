{% from 'app/map.jinja' import work, owner, group with context %}
{{ work }}/from-source:
  file.managed:
    - source: salt://assets/plain.txt
{{ work }}/first-found:
  file.managed:
    - source: [salt://assets/nothing.txt, salt://assets/plain.txt]
    - mode: 600
{{ work }}/deep/er/owned:
  file.managed:
    - contents: [a, b, 3]
    - makedirs: True
    - mode: 640
    - user: {{ owner }}
    - group: {{ group }}
{{ work }}/from-pillar:
  file.managed:
    - contents_pillar: app:motd
{{ work }}/from-grains:
  file.managed:
    - contents_grains: role
    - contents_newline: False
{{ work }}/rendered-contents:
  file.managed:
    - contents: {% raw %}'{{ 6 * 7 }} {{ word }}'{% endraw %}
    - template: jinja
    - context: {word: apples}
{{ work }}/empty:
  file.managed: []
{{ work }}/kept-mode:
  file.managed:
    - source: salt://assets/greet.sh
    - mode: keep
{{ work }}/old/edited:
  file.managed:
    - source: salt://assets/plain.txt
    - mode: 604
{{ work }}/old/secret:
  file.managed:
    - contents: new secret
    - show_changes: False
{{ work }}/old/binary:
  file.managed:
    - contents: now text
{{ work }}/old/untouched:
  file.managed:
    - contents: never written
    - replace: False
    - mode: 444
{{ work }}/old/link-to-file:
  file.managed:
    - contents: through the link
{{ work }}/not-created:
  file.managed:
    - create: False
{{ work }}/vetted:
  file.managed:
    - contents: good
    - check_cmd: grep -q good
{{ work }}/rejected:
  file.managed:
    - contents: bad
    - check_cmd: grep -q good
{{ work }}/no/parent:
  file.managed:
    - contents: x
{{ work }}/no-source:
  file.managed:
    - source: salt://assets/nothing.txt
{{ work }}/no-sources:
  file.managed:
    - source: [salt://assets/nothing.txt, salt://assets/nor-this.txt]
{{ work }}/no-pillar:
  file.managed:
    - contents_pillar: app:nothing
{{ work }}/no-user:
  file.managed:
    - user: no-such-user
{{ work }}/both:
  file.managed:
    - source: salt://assets/plain.txt
    - contents: x
{{ work }}/not-empty:
  file.managed:
    - contents_pillar: app:empty
    - allow_empty: False
a-folder:
  file.managed:
    - name: {{ work }}/old
relative/path:
  file.managed: []
