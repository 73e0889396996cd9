{% from 'app/map.jinja' import app with context %}
include:
  - .layout

extend:
  app-root:
    file.directory:
      - mode: 750
      - require_in:
        - file: app-config

app-config:
  file.managed:
    - name: {{ app.root }}/{{ app.name }}.conf
    - source: salt://{{ slspath }}/app.conf.jinja
    - template: jinja
    - mode: '0640'
    - defaults: {greeting: hello, level: info}
    - context: {level: debug}

app-reload:
  cmd.wait:
    - name: echo reloaded >> {{ app.root }}/reloads
    - watch:
      - file: app-config

{% for user in pillar['app']['users'] %}
home-{{ user }}:
  file.directory:
    - name: {{ app.root }}/home/{{ user }}
    - makedirs: True
    - dir_mode: 711
    - require:
      - sls: app.layout
{% endfor %}
