base:
  '*':
    - app
    - files.*
  'role:web':
    - match: grain
    - commands
  'I@tier:front and not G@role:db':
    - requisites
    - ordering
  'role:db':
    - match: grain
    - never
dev:
  'twin-*':
    - staged
