{% from tpldir ~ '/map.jinja' import app with context %}
app-root:
  file.directory:
    - name: {{ app.root }}
    - mode: 755
