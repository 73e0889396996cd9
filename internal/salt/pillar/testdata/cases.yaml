# Each case has options for the master, files under the roots "base", "more"
# (both of the environment base) and "dev", and requests.
top file:
  config: {nodegroups: {fronts: 'web* or lb*'}}
  files:
    base/top.sls: |
      include: [extra]
      base:
        'web*': [{order: 2}, late]
        '*': [common, 'parts.*', empty, common]
        'os:Ubuntu': [{match: grain}, ubuntu]
        'G@os:Debian or db*': [db]
        fronts: [{match: nodegroup}, front]
        'web-\d': [{match: pcre}, {ignore_missing: true}, absent, dir/file]
        'and broken': [db]
        {{ grains.id }}: [both]
    base/extra.sls: "base: {'*-1': [one]}"
    base/late.sls: 'who: late'
    base/common.sls: |
      who: common
      id: {{ grains.id }} {{ opts.id }} {{ salt['config.get']('os') }} {{ saltenv }}
      unseen: {{ pillar | length }} {{ salt['pillar.get']('given', 'none') }}
      mode: 0644
    base/parts/b.sls: 'part: {b: {{ sls }} {{ tpldir }}, last: b}'
    base/parts/a/init.sls: 'part: {a: {{ sls }} {{ slspath }} {{ tplfile }}, last: a}'
    base/empty.sls: ''
    base/ubuntu.sls: "#!yaml\nraw: '{{ x }}'"
    base/db.sls: "#!jinja|json\n{\"db\": {{ 1 + 1 }}}"
    base/dir/file.sls: "{% from 'lib.jinja' import n %}slash: {{ n }}\r\ntext: |\r\n  a\r\n  b\r\n"
    base/both.sls: 'both: file'
    base/both/init.sls: 'both: init'
    more/lib.jinja: '{% set n = 7 %}'
    more/front.sls: 'front: more'
    more/one.sls: 'one: 1'
    more/late.sls: 'who: shadowed'
  requests:
    - {override: {given: 1, part: {last: mine}}}
    - {grains: {id: db-2, os: Debian}}
includes: &includes
  files:
    base/top.sls: "base: {'*': [app, second]}"
    base/app/init.sls: |
      include:
        - .near
        - shared
        - user: {defaults: {name: ann}, key: 'people:first'}
        - 'glob.*'
        - cycle
      who: app
      list: [app]
      deep: {app: 1}
    base/app/near.sls: "include: [.sibling]\nnear: app"
    base/app/sibling.sls: 'sibling: 1'
    base/near.sls: 'root_near: 1'
    base/shared.sls: "who: shared\nlist: [shared, app]\ndeep: {shared: 1}"
    base/user.sls: 'name: {{ name }}'
    base/glob/a.sls: "glob: a\nleaked: {{ name | default('no') }}"
    base/glob/b.sls: 'glob: b'
    base/cycle.sls: "include: [app]\ncycle: 1"
    base/second.sls: "include: [app/near]\nlist: [second]\ndeep: {second: 1}"
includes win: {<<: *includes, config: {pillar_includes_override_sls: true}}
merged lists: {<<: *includes, config: {pillar_merge_lists: true}, requests: [{override: {list: [given]}}]}
overwrite: {<<: *includes, config: {pillar_source_merging_strategy: overwrite}}
environments: &environments
  files:
    base/top.sls: "base: {'*': [a]}\ndev: {'web*': [b]}"
    base/a.sls: "who: base\na: {{ saltenv }} {{ opts.pillarenv }}"
    dev/top.sls: "dev: {'*': [a]}"
    dev/a.sls: 'who: dev'
    dev/b.sls: 'b: {{ saltenv }}'
  requests: [{}, {pillarenv: dev}, {pillarenv: nowhere}]
order of environments: {<<: *environments, config: {env_order: [dev, base]}, requests: [{}]}
no merging: {<<: *environments, config: {pillar_source_merging_strategy: none}, requests: [{saltenv: dev}]}
pillarenv from saltenv: {<<: *environments, config: {pillarenv_from_saltenv: true}, requests: [{saltenv: base}]}
any environment:
  config: {pillar_roots: {__env__: [ROOT/__env__]}}
  files:
    dev/top.sls: "{{ saltenv }}: {'*': [a]}"
    dev/a.sls: 'env: {{ saltenv }}'
  requests: [{pillarenv: dev}]
errors:
  files:
    base/top.sls: "base: {'*': [good, absent, jinja, yaml, twice, list, text, lost]}\nnowhere: {'*': [a]}"
    base/good.sls: 'good: 1'
    base/jinja.sls: 'a: {{ nope }}'
    base/yaml.sls: 'a: ['
    base/twice.sls: "a: 1\na: 2"
    base/list.sls: '[1]'
    base/text.sls: "include: good\nkept: 1"
    base/lost.sls: "include: [gone]\nlost: 1"
malformed top:
  files: {base/top.sls: 'base:'}
external pillars: &external
  config:
    ext_pillar: &commands
      - cmd_json: 'cat ROOT/ext/%s.json'
      - cmd_yaml: {command: "echo 'shell: %s' | tr a-z A-Z; echo 'deep: {yaml: 0644}'"}
      - cmd_json: 'echo not json'
  files:
    ext/web-1.json: '{"who": "json", "deep": {"json": 1}, "role": "front"}'
    base/top.sls: "base: {'*': [a], 'I@role:front': [b]}"
    base/a.sls: "who: sls\ndeep: {sls: 1}\nsaw: {{ pillar.get('role') }} {{ salt['pillar.get']('deep:json') }}"
    base/b.sls: 'b: 1'
external pillars first: {<<: *external, config: {ext_pillar: *commands, ext_pillar_first: true}}
files saved on Windows:
  files:
    base/top.sls: "\ufeffbase:\r\n  '*':\r\n    - '*'\r\n"
    base/plain.sls: "\ufeffname: é\r\nblock: |\r\n  a\r\n  b\r\nfolded: 'a\r\n  b'\r\n"
    base/tag.sls: "\ufeff{% from 'lib.jinja' import n -%}\r\nn: {{ n }}\r\n{% import_yaml 'data.yaml' as d %}\r\nd: {{ d }}"
    base/renderer.sls: "#!yaml\r\nraw: '{{ 1 }}'\r\nkept: |\r\n  a\r\n"
    base/hidden.sls: "\ufeff#!yaml\r\nrendered: '{{ 1 }}'\r\n"
    base/json.sls: "#!jinja|json\r\n{\"json\": {{ 1 }}}\r\n"
    base/joined.sls: "first: 1\r\n{% include 'data.yaml' %}\r\n"
    base/lib.jinja: "\ufeff{% set n = 7 %}\r\n"
    base/data.yaml: "\ufeffk: v\r\n"
