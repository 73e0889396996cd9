very-last:
  test.nop:
    - order: last
nearly-last:
  test.nop:
    - order: -1
pulled-forward: test.nop
zebra:
  test.nop:
    - order: 5
aardvark:
  test.nop:
    - order: 5
very-first:
  test.nop:
    - order: first
    - require: [pulled-forward]
several:
  test.succeed_without_changes:
    - comment: shared
    - names:
      - c
      - a:
        - comment: its own
      - b
      - c
    - require_in: [zebra]
two-modules:
  test.nop: []
  cmd.run:
    - name: 'true'
exclude:
  - id: left-out
left-out: test.fail_without_changes
