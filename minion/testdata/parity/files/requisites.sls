changes: test.succeed_with_changes
still: test.succeed_without_changes
fails: test.fail_without_changes
fails-loudly: test.fail_with_changes
warns:
  test.configurable_test_state:
    - changes: False
    - warnings: mind the gap
notice:
  test.show_notification:
    - text: read me

{% for requisite in ['require', 'watch', 'onchanges', 'onfail'] %}
{% for target in ['changes', 'still', 'fails', 'fails-loudly', 'skipped'] %}
{{ requisite }}-{{ target }}:
  test.nop:
    - {{ requisite }}:
      - test: {{ target }}
{% endfor %}
{% for kind in [requisite, requisite ~ '_any'] %}
{% for pair in [['changes', 'fails'], ['still', 'skipped'], ['skipped', 'fails']] %}
{{ kind }}-{{ pair | join('-and-') }}:
  test.nop:
    - {{ kind }}: {{ pair | json }}
{% endfor %}
{% endfor %}
named-by-{{ requisite }}_in: test.nop
has-{{ requisite }}_in:
  test.succeed_with_changes:
    - {{ requisite }}_in:
      - test: named-by-{{ requisite }}_in
{% endfor %}

rescued-by-onfail_in: test.succeed_with_changes
fails-with-onfail_in:
  test.fail_without_changes:
    - onfail_in: [rescued-by-onfail_in]
skipped:
  test.succeed_with_changes:
    - onchanges: [still]
all-failed:
  test.nop:
    - onfail_all: [fails, fails-loudly]
not-all-failed:
  test.nop:
    - onfail_all: [fails, still]
onfail-and-onchanges:
  test.nop:
    - onfail: [still]
    - onchanges: [changes]
by-glob:
  test.nop:
    - require:
      - test: has-*
second-hand:
  test.nop:
    - require: [require-fails]
watching-command:
  cmd.run:
    - name: echo once
    - watch: [changes]
held-back-watcher:
  cmd.wait:
    - name: echo never
    - onlyif: 'false'
    - watch: [changes]
