name: quick
summary: The built-in master keeps Salt's promises, and each quirk is caught. Needs no Python.
cases:
  - {scenario: fleet}
  - {scenario: slow-pillar}
  - {scenario: slow-pillar, quirks: [round-robin-dispatch], fails: [no-starvation], causes: [idle-worker]}
