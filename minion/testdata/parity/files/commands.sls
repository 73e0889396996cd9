{% from 'app/map.jinja' import work, owner with context %}
echo out; echo err >&2:
  cmd.run
exit 4:
  cmd.run: []
forgiven:
  cmd.run:
    - name: exit 4
    - success_retcodes: [4]
surroundings:
  cmd.run:
    - name: echo "$COLOUR $PWD $(umask)"; cat
    - cwd: {{ work }}
    - umask: 027
    - stdin: typed
    - env:
      - COLOUR: green
as-another:
  cmd.run:
    - name: id -un; echo $HOME
    - runas: {{ owner }}
too-slow:
  cmd.run:
    - name: exec sleep 30
    - timeout: 0.2
bad-cwd:
  cmd.run:
    - name: pwd
    - cwd: {{ work }}/nothing
once:
  cmd.run:
    - name: echo ran >> {{ work }}/once
    - creates: {{ work }}/once
once-for-all:
  cmd.run:
    - name: touch {{ work }}/made-a {{ work }}/made-b
    - creates: [{{ work }}/made-a, {{ work }}/made-b]
unless-done:
  cmd.run:
    - name: echo ran >> unless
    - cwd: {{ work }}
    - unless: test -e unless
unless-all:
  cmd.run:
    - name: echo ran
    - unless: ['true', 'false']
onlyif-all:
  cmd.run:
    - name: echo ran
    - onlyif: ['true', 'false']
    - unless: 'false'
by-function:
  test.succeed_with_changes:
    - onlyif:
      - fun: file.directory_exists
        args: [{{ work }}]
    - unless:
      - fun: file.file_exists
        path: {{ work }}/old/doomed
checked:
  cmd.run:
    - name: 'false'
    - check_cmd: ['true']
retried:
  test.fail_without_changes:
    - retry: {attempts: 3, interval: 0}
salt://assets/greet.sh:
  cmd.script:
    - args: ann 'bob and co'
    - env: {GREETING: tea}
templated-script:
  cmd.script:
    - source: salt://assets/templated.sh
    - template: jinja
    - context: {word: pears}
missing-script:
  cmd.script:
    - source: salt://assets/nothing.sh
no-such-function:
  cmd.nothing: []
